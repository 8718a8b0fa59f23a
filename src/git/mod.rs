//! Git repositories.

pub(crate) mod branch_config;
pub(crate) mod branch_hash;
pub(crate) mod branch_history;
pub(crate) mod branch_tips;
pub(crate) mod command;
mod commit_graph;
pub(crate) mod commits;
pub(crate) mod default_branch;
mod diff_hashes;
pub(crate) mod error;
pub(crate) mod head_commit;
pub(crate) mod head_log;
pub(crate) mod jj;
pub(crate) mod merges;
pub(crate) mod own_commits;
pub(crate) mod path_history;
pub(crate) mod ref_reader;
pub(crate) mod reflog;
pub(crate) mod refs;
pub(crate) mod remote_alias;
pub(crate) mod remote_config;
pub(crate) mod remote_file;
mod remote_url;
pub(crate) mod repo;
pub(crate) mod root_commits;
pub(crate) mod squash;
