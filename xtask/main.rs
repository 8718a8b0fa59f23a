//! Development tasks, run as `cargo xtask`. The package's tests check the layering of `src/`, and that
//! the committed components are up to date.

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "this is a command-line front end")]

mod compiler;
mod components;
mod dist;
mod files;
#[cfg(test)]
mod layers;
mod process;
mod sources_hash;
mod workspace;

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask TASK

  projections          rebuild the components in projections/built/
  projections --check  fail if a rebuild differs from those components
  dist                 build the release archive for this platform";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments.as_slice() {
        ["projections"] => components::rebuild_components(),
        ["projections", "--check"] => components::check_components(),
        ["dist"] => dist::build_release_archive(),
        _ => bail!(USAGE),
    }
}
