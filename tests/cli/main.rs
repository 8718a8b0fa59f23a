//! End-to-end tests: the real binary, git repos and components, each in a temporary home directory.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod abandoned_sessions;
mod complete;
mod components;

mod adopt;
mod board;
mod brief;
mod clients;
mod docs;
mod doctor;
mod doctor_settings;
mod done;
mod duplicate_items;
mod emit;
mod event_paths;
mod fault_injection;
mod gate;
mod help;
mod hooks;
mod human_review;
mod index;
mod install;
mod install_script;
mod log;
mod log_corruption;
mod lookup;
mod mail;
mod mcp;
mod merged;
mod notify;
mod parallel_sessions;
mod pending_writes;
mod pins;
mod project_evidence;
mod project_key;
mod project_names;
mod promote;
mod provenance;
mod redact;
mod render;
mod reopen;
mod repair;
mod reply;
mod report;
mod resolve;
mod search;
mod secrets;
mod session_project;
mod snapshots;
mod status;
mod statusline;
mod stdin_marker;
mod stored_formats;
mod sync;
mod takeover;
mod terminal;
mod time_zones;
mod user_lookup;
mod views;
mod why;
mod workstream_id;
