//! The `machline` command.

/// Parsing makes many small allocations on every core, at which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    machline::__main()
}
