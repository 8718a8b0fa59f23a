//! The entry point. `build.rs` sets `static_glibc`, for which start-up is tuned: it is half of a small command's time.
#![cfg_attr(static_glibc, no_main)]

#[cfg(not(static_glibc))]
fn main() -> std::process::ExitCode {
    director::run_cli().into()
}

#[cfg(static_glibc)]
mod static_glibc {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }

    // The first `madvise` makes the kernel read the code from disk in huge pages, each of which is one page fault.
    // Relocation writes to over a hundred pages, and the second copies them faster than a page fault for each.
    // If either fails, pages fault as usual. This precedes relocation, so it cannot be Rust code.
    #[cfg(target_arch = "x86_64")]
    std::arch::global_asm!(
        ".globl start_with_populated_data",
        "start_with_populated_data:",
        "mov r8, rdx",
        "lea rdi, [rip + __ehdr_start]",
        "lea rsi, [rip + _etext]",
        "sub rsi, rdi",
        "mov edx, {code_advice}",
        "mov eax, {system_call}",
        "syscall",
        "lea rdi, [rip + __init_array_start]",
        "and rdi, -4096",
        "lea rsi, [rip + _edata]",
        "sub rsi, rdi",
        "mov edx, {data_advice}",
        "mov eax, {system_call}",
        "syscall",
        "mov rdx, r8",
        "jmp _start",
        code_advice = const libc::MADV_HUGEPAGE,
        data_advice = const libc::MADV_POPULATE_WRITE,
        system_call = const libc::SYS_madvise,
    );

    /// Replaces Rust's start-up code, which parses `/proc/self/maps` only to report a stack overflow by name.
    #[unsafe(no_mangle)]
    extern "C" fn main() -> c_int {
        open_closed_standard_streams();
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
        disable_nss_modules();
        director::run_cli().into()
    }

    /// Otherwise the next file that is opened, such as the log, would receive that stream's output.
    fn open_closed_standard_streams() {
        for descriptor in [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO] {
            // SAFETY: `F_GETFD` only reads the descriptor's flags.
            if unsafe { libc::fcntl(descriptor, libc::F_GETFD) } != -1 {
                continue;
            }
            // SAFETY: the path is a static C string. The result is the lowest free descriptor, which is this one.
            if unsafe { libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) } == -1 {
                std::process::abort();
            }
        }
    }

    /// Limits user lookups to `/etc/passwd`. Every other source is a shared library, and loading one crashes a
    /// static glibc.
    fn disable_nss_modules() {
        // SAFETY: both arguments are static C strings, and no other thread exists yet.
        unsafe { __nss_configure_lookup(c"passwd".as_ptr(), c"files".as_ptr()) };
    }
}
