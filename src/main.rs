//! The `satura` command.

fn main() -> std::process::ExitCode {
    satura::cli::main()
}
