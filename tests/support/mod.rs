//! Test support, shared with the benchmark.

pub(crate) mod events;
pub(crate) mod files;
pub(crate) mod fuzz;
pub(crate) mod http_client;
pub(crate) mod log_generator;
pub(crate) mod mcp_client;
pub(crate) mod ui_server;

mod command_output;
mod polling;
mod test_env;

pub(crate) use command_output::{CommandOutput, TextAssertions, run_to_completion};
pub(crate) use polling::wait_until;
pub(crate) use test_env::{
    DIRECTOR_BINARY, HOOK_NAMES, PACKAGE_ROOT, TEST_PROJECT_KEY, TEST_REMOTE_URL, TestEnvironment,
};
