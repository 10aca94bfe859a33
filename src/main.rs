use std::env::args_os;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut arguments = args_os().skip(1).peekable();
    let is_hook = arguments.next().is_some_and(|first| first == "hook");
    // A hook skips clap: it must start fast, and a usage error's status would deny the tool call.
    if is_hook && arguments.peek().is_some_and(|agent| !agent.as_encoded_bytes().starts_with(b"-"))
    {
        return taskpost::run_hook(arguments);
    }
    taskpost::run(args_os().collect())
}
