//! Sleeping until a process ends, even if it is not a child of this process.

use std::io;

use nix::errno::Errno;

use super::process::Process;

/// Returns once `process` has ended. Fails if the kernel cannot report the end of that process.
pub fn wait_for(process: &Process) -> io::Result<()> {
    while process.is_alive() {
        match sleep_on(process).map_err(|error| error.raw_os_error().map(Errno::from_raw)) {
            Ok(()) | Err(Some(Errno::ESRCH)) => break,
            Err(Some(Errno::EINTR)) => {}
            Err(errno) => return Err(errno.unwrap_or(Errno::EIO).into()),
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn sleep_on(process: &Process) -> io::Result<()> {
    use std::os::fd::AsFd;

    use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
    use rustix::process::{Pid, PidfdFlags, pidfd_open};

    let pid = Pid::from_raw(process.pid.cast_signed()).ok_or(Errno::ESRCH)?;
    let handle = pidfd_open(pid, PidfdFlags::empty())?;
    // The pid may have been given to another process just before it was opened.
    if process.is_alive() {
        poll(&mut [PollFd::new(handle.as_fd(), PollFlags::POLLIN)], PollTimeout::NONE)?;
    }
    Ok(())
}

#[cfg(target_os = "macos")]
fn sleep_on(process: &Process) -> io::Result<()> {
    use nix::sys::event::{EvFlags, EventFilter, FilterFlag, KEvent, Kqueue};

    let (filter, exit) = (EventFilter::EVFILT_PROC, FilterFlag::NOTE_EXIT);
    let mut events = [KEvent::new(process.pid as usize, filter, EvFlags::EV_ADD, exit, 0, 0)];
    let queue = Kqueue::new()?;
    queue.kevent(&events, &mut [], None)?;
    // The pid may have been given to another process just before it was registered.
    if process.is_alive() {
        queue.kevent(&[], &mut events, None)?;
    }
    Ok(())
}
