//! Moves the executable's code into huge pages of the page cache, which every later process maps with fewer faults.
//!
//! `main.rs` requests huge pages for what is read from disk, but a file that was just copied is cached already.

/// Does nothing where the kernel or the file system cannot cache a file in huge pages.
#[cfg(all(static_glibc, target_arch = "x86_64"))]
pub(crate) fn collapse_executable_pages() {
    use super::limits::MIB;

    const HUGE_PAGE_BYTES: usize = 2 * MIB;

    // The linker defines these at the start of the file and at the end of the code.
    unsafe extern "C" {
        static __ehdr_start: u8;
        static _etext: u8;
    }

    let start_address = (&raw const __ehdr_start).addr().next_multiple_of(HUGE_PAGE_BYTES);
    let end_address = (&raw const _etext).addr();
    // One call for the whole range would stop at the first page that it cannot collapse.
    for address in (start_address..=end_address - HUGE_PAGE_BYTES).step_by(HUGE_PAGE_BYTES) {
        let pointer = std::ptr::without_provenance_mut(address);
        // SAFETY: `MADV_COLLAPSE` changes neither the contents nor the permissions of the range.
        unsafe { libc::madvise(pointer, HUGE_PAGE_BYTES, libc::MADV_COLLAPSE) };
    }
}

#[cfg(not(all(static_glibc, target_arch = "x86_64")))]
pub(crate) fn collapse_executable_pages() {}
