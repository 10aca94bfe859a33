//! The `taskpost` program: runs a hook directly, and gives every other command to the command line.

use std::env::args_os;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut arguments = args_os().skip(1).peekable();
    let is_hook = arguments.next().is_some_and(|first| first == "hook");
    // A hook skips clap for two reasons: it must start fast, and agents take the status of clap's
    // usage errors, 2, as a denial of the tool call.
    if is_hook && arguments.peek().is_some_and(|agent| !agent.as_encoded_bytes().starts_with(b"-"))
    {
        return taskpost::run_hook(arguments);
    }
    taskpost::run(args_os().collect())
}
