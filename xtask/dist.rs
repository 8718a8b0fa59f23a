//! Builds the release archive for this platform, with its checksum file.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::files::{compute_sha256_hex, read_bytes, write_file};
use crate::process::{capture_stdout, create_cargo_command, run_command};
use crate::workspace::{get_target_directory, get_workspace_root};

pub(crate) fn build_release_archive() -> Result<()> {
    run_command(create_cargo_command().args(["build", "--release", "--locked", "--package", "director"]))?;
    let binary_path = get_target_directory().join(format!("release/director{EXE_SUFFIX}"));
    let release_name = format!("director-{}-{ARCH}-{OS}", query_version(&binary_path)?);

    let output_directory = get_target_directory().join("dist");
    let staging_directory = output_directory.join(&release_name);
    stage_files(&binary_path, &staging_directory)?;

    let archive_name = format!("{release_name}.tar.gz");
    run_command(Command::new("tar").current_dir(&output_directory).args([
        "-czf",
        &archive_name,
        &release_name,
    ]))?;
    fs::remove_dir_all(staging_directory)?;

    let archive_path = output_directory.join(&archive_name);
    let checksum = compute_sha256_hex(read_bytes(&archive_path)?);
    write_file(&archive_path.with_added_extension("sha256"), format!("{checksum}  {archive_name}\n"))?;
    println!("{}", archive_path.display());
    Ok(())
}

fn query_version(binary_path: &Path) -> Result<String> {
    let output = capture_stdout(Command::new(binary_path).arg("version"))?;
    let version = output
        .split_whitespace()
        .nth(1)
        .with_context(|| format!("the output of `director version` has no version number: {output:?}"))?;
    Ok(version.to_owned())
}

fn stage_files(binary_path: &Path, staging_directory: &Path) -> Result<()> {
    fs::create_dir_all(staging_directory)?;
    fs::copy(binary_path, staging_directory.join(format!("director{EXE_SUFFIX}")))?;
    let man_page = capture_stdout(Command::new(binary_path).arg("man"))?;
    write_file(&staging_directory.join("director.1"), man_page)?;
    for file_name in ["README.md", "CHANGELOG.md"] {
        fs::copy(get_workspace_root().join(file_name), staging_directory.join(file_name))?;
    }
    Ok(())
}
