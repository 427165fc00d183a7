//! The `machline` command.

/// Parsing makes many small allocations on every core, at which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// By default the allocator keeps freed pages for a second, which is longer than most steps of a load. Giving them back
/// at once would cost a sixth of the speed.
const FREED_PAGES_KEPT_MS: std::ffi::c_long = 25;

fn main() -> std::process::ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, FREED_PAGES_KEPT_MS);
    machline::__main()
}
