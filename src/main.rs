//! The `machline` command.

fn main() -> std::process::ExitCode {
    machline::__main()
}
