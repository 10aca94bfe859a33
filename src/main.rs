use std::process::ExitCode;

fn main() -> ExitCode {
    taskpost::cli::run(std::env::args_os().collect())
}
