//! Sleeping on a file while noticing if somebody deletes it.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// How often the file is checked where the kernel cannot report its deletion.
const CHECK_EVERY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awoken {
    Readable,
    Deleted,
    TimedOut,
}

/// Sleeps until `file`, which was opened at `path`, can be read or has lost its last name.
pub fn wait_until_readable(
    file: &File,
    path: &Path,
    deadline: Option<Instant>,
) -> io::Result<Awoken> {
    let watch = Watch::on(path);
    loop {
        // The watch exists already, so a deletion after this check cannot be missed.
        let is_deleted = file.metadata()?.nlink() == 0;
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let next_check =
            if is_deleted { Some(Duration::ZERO) } else { watch.is_none().then_some(CHECK_EVERY) };
        let timeout = left.into_iter().chain(next_check).min();
        let timeout =
            timeout.map_or(PollTimeout::NONE, |it| it.try_into().unwrap_or(PollTimeout::MAX));

        let sources = [file.as_fd()].into_iter().chain(watch.as_ref().map(Watch::as_fd));
        let mut sources: Vec<_> = sources.map(|it| PollFd::new(it, PollFlags::POLLIN)).collect();
        match poll(&mut sources, timeout) {
            Err(Errno::EINTR) => continue,
            polled => polled?,
        };
        if sources[0].any() == Some(true) {
            return Ok(Awoken::Readable);
        }
        if is_deleted {
            return Ok(Awoken::Deleted);
        }
        if left.is_some_and(|left| left.is_zero()) {
            return Ok(Awoken::TimedOut);
        }
        watch.iter().for_each(Watch::clear);
    }
}

/// Becomes readable when the number of a file's names changes.
#[cfg(target_os = "linux")]
struct Watch(nix::sys::inotify::Inotify);

#[cfg(target_os = "linux")]
impl Watch {
    /// `None` if the user has used up the kernel's limit of watches.
    fn on(path: &Path) -> Option<Self> {
        use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};

        let inotify = Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK).ok()?;
        inotify.add_watch(path, AddWatchFlags::IN_ATTRIB).ok()?;
        Some(Self(inotify))
    }

    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }

    fn clear(&self) {
        let _ = self.0.read_events();
    }
}

/// On macOS there is never a watch, and the file is checked at intervals.
#[cfg(target_os = "macos")]
enum Watch {}

#[cfg(target_os = "macos")]
impl Watch {
    fn on(_: &Path) -> Option<Self> {
        None
    }

    fn as_fd(&self) -> BorrowedFd<'_> {
        match *self {}
    }

    fn clear(&self) {}
}
