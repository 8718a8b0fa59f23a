//! `director mcp` and `install --mcp`.

mod install;
mod projects;
mod resilience;
mod tools;
