//! Lists the SDK's source files for embedding, and configures static linking.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const SDK_SOURCE_DIRECTORY: &str = "projections/view-support/src";
/// The host's files that the SDK includes.
const SHARED_HOST_FILES: [&str; 3] = ["src/util/escape.rs", "src/util/lookalike.rs", "src/util/text.rs"];

/// The libraries that rustc passes to the linker.
const SHARED_LIBRARY_NAMES: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];
const LINKER_SCRIPT: &str =
    "GROUP(-l:libc.a -l:libm.a -l:libpthread.a -l:libdl.a -l:libgcc_eh.a -l:libgcc.a)";
/// `rcrt1.o` is the start-up code that relocates a static executable.
const REQUIRED_TOOLCHAIN_FILES: [&str; 2] = ["libc.a", "rcrt1.o"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    write_sdk_source_list()?;
    configure_static_linking()
}

/// Writes an array with the name and the text of each source file of the SDK.
fn write_sdk_source_list() -> io::Result<()> {
    println!("cargo::rerun-if-changed={SDK_SOURCE_DIRECTORY}");
    let mut paths = list_rust_files(Path::new(SDK_SOURCE_DIRECTORY))?;
    paths.extend(SHARED_HOST_FILES.map(PathBuf::from));
    paths.sort();

    let mut code = String::from("[\n");
    for path in paths {
        let name = match path.strip_prefix(SDK_SOURCE_DIRECTORY) {
            Ok(relative_path) => relative_path.as_os_str(),
            Err(_) => path.file_name().unwrap_or_default(),
        };
        code += &format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), '/', {path:?}))),\n");
    }
    code += "]\n";
    fs::write(Path::new(&get_build_variable("OUT_DIR")).join("sdk_sources.rs"), code)
}

fn list_rust_files(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() {
            paths.extend(list_rust_files(&path)?);
        } else if path.is_file() && path.extension().is_some_and(|extension| extension == "rs") {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// Links the optimized binary as a static position-independent executable, on Linux with glibc. Loading three
/// shared libraries takes a third of the time of a small command.
///
/// `-C target-feature=+crt-static` has the same effect, but a package cannot set it for `cargo install`.
fn configure_static_linking() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(static_glibc)");
    if !can_link_statically() {
        return Ok(());
    }

    // The linker finds these scripts before the shared libraries of the same names.
    let output_directory = get_build_variable("OUT_DIR");
    for name in SHARED_LIBRARY_NAMES {
        fs::write(Path::new(&output_directory).join(format!("lib{name}.so")), LINKER_SCRIPT)?;
    }
    println!("cargo::rustc-link-arg-bins=-L{output_directory}");
    println!("cargo::rustc-link-arg-bins=-static-pie");
    println!("cargo::rustc-cfg=static_glibc");
    if supports_packed_relocations() {
        // Start-up then reads a table of a few kilobytes instead of almost a megabyte.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    if get_build_variable("CARGO_CFG_TARGET_ARCH") == "x86_64" {
        // `src/main.rs` defines this symbol.
        println!("cargo::rustc-link-arg-bins=-Wl,--entry=start_with_populated_data");
        // This makes the code's address equal to its offset in the file, without which no huge page can map it.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,separate-code");
    }
    Ok(())
}

fn can_link_statically() -> bool {
    let target = get_build_variable("TARGET");
    if !target.ends_with("-linux-gnu") || target != get_build_variable("HOST") {
        return false;
    }
    if get_build_variable("PROFILE") != "release" {
        return false;
    }
    // Custom flags can contradict ours, so whoever passes them keeps control of linking.
    if !get_build_variable("CARGO_ENCODED_RUSTFLAGS").is_empty() {
        return false;
    }
    REQUIRED_TOOLCHAIN_FILES.into_iter().all(has_toolchain_file)
}

fn has_toolchain_file(file_name: &str) -> bool {
    // For a file that it does not find, the compiler prints the name without a directory.
    let output = Command::new("cc").arg(format!("-print-file-name={file_name}")).output();
    output.is_ok_and(|output| output.stdout.starts_with(b"/"))
}

/// An older glibc than 2.36 ignores packed relocations, so the executable would crash. Its `elf.h` lacks `DT_RELR`.
fn supports_packed_relocations() -> bool {
    let output = Command::new("cc").args(["-E", "-dM", "-include", "elf.h", "-x", "c", "/dev/null"]).output();
    output.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains("#define DT_RELR "))
}

fn get_build_variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
