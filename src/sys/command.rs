//! Running another program under a time limit.

use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

/// Like [`Command::output`], but past `limit` the program and its children are killed and the
/// error is [`io::ErrorKind::TimedOut`].
pub fn output_within(command: &mut Command, limit: Duration) -> io::Result<Output> {
    output_from(command, Stdio::null(), limit)
}

/// As [`output_within`], with `input` for the program's stdin.
pub fn output_from(command: &mut Command, input: Stdio, limit: Duration) -> io::Result<Output> {
    let mut child = command
        .stdin(input)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()?;
    match drain(&mut child, Instant::now() + limit) {
        Ok([stdout, stderr]) => Ok(Output { status: child.wait()?, stdout, stderr }),
        Err(error) => {
            let _ = killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL);
            child.wait()?;
            Err(error)
        }
    }
}

/// Reads stdout and stderr until both close.
fn drain(child: &mut Child, deadline: Instant) -> io::Result<[Vec<u8>; 2]> {
    let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let mut open: Vec<_> =
        pipes.into_iter().flatten().map(io::PipeReader::from).enumerate().collect();
    let mut output = [Vec::new(), Vec::new()];
    let mut chunk = [0; 16 * 1024];
    while !open.is_empty() {
        let left = deadline.saturating_duration_since(Instant::now());
        let mut polled: Vec<_> =
            open.iter().map(|(_, pipe)| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)).collect();
        match poll(&mut polled, PollTimeout::try_from(left).unwrap_or(PollTimeout::MAX)) {
            Err(Errno::EINTR) => continue,
            Err(errno) => return Err(errno.into()),
            Ok(_) if left.is_zero() => return Err(io::ErrorKind::TimedOut.into()),
            Ok(_) => {}
        }
        let Some(ready) = polled.iter().position(|pipe| pipe.any() == Some(true)) else {
            continue;
        };
        let (stream, pipe) = &mut open[ready];
        match pipe.read(&mut chunk)? {
            0 => drop(open.remove(ready)),
            read => output[*stream].extend_from_slice(&chunk[..read]),
        }
    }
    Ok(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> io::Result<Output> {
        output_within(Command::new("sh").args(["-c", script]), limit)
    }

    #[test]
    fn collects_both_streams_and_the_status() {
        let output = shell("echo out; echo err >&2; exit 3", Duration::from_secs(60)).unwrap();
        assert_eq!((&*output.stdout, &*output.stderr), (&b"out\n"[..], &b"err\n"[..]));
        assert_eq!(output.status.code(), Some(3));
    }

    #[test]
    fn a_hung_program_times_out() {
        let error = shell("sleep 600", Duration::from_millis(50)).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::TimedOut);
    }
}
