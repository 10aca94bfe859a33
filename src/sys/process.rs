//! Inspecting processes. Each is identified by its pid and its start time, so that a new process
//! with a reused pid is never mistaken for the old one.

use std::io;

use serde::{Deserialize, Serialize};

/// More than any real chain of parents has. It only keeps [`Process::lineage`] from looping for
/// ever if pids are reused while it reads them.
const MAX_ANCESTORS: usize = 64;

/// One particular process. A later process with the same pid has a different start time.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    /// The start time: clock ticks since boot on Linux, microseconds since the epoch on macOS.
    pub start: u64,
}

/// What the kernel says of a living process.
struct Status {
    parent: u32,
    start: u64,
}

impl Process {
    /// The living process with this pid. An error means that it could not be inspected.
    pub fn inspect(pid: u32) -> io::Result<Option<Self>> {
        Ok(platform::status(pid)?.map(|status| Self { pid, start: status.start }))
    }

    /// Like [`Self::inspect`], but a process that cannot be inspected counts as missing.
    pub fn find(pid: u32) -> Option<Self> {
        Self::inspect(pid).ok().flatten()
    }

    /// The process that started this program.
    pub fn caller() -> Option<Self> {
        Self::find(std::os::unix::process::parent_id())
    }

    /// Whether another user's process has this pid. Such a process may be impossible to inspect.
    pub fn is_other_users(pid: u32) -> bool {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid.cast_signed()), None)
            == Err(nix::errno::Errno::EPERM)
    }

    pub fn is_alive(&self) -> bool {
        Self::find(self.pid).as_ref() == Some(self)
    }

    /// This process, then its parent, and so on for as long as the ancestors can be inspected. The
    /// list is empty if this process is dead.
    pub fn lineage(&self) -> Vec<Self> {
        let mut lineage = Vec::new();
        let mut pid = self.pid;
        while pid != 0 && lineage.len() < MAX_ANCESTORS {
            let Ok(Some(status)) = platform::status(pid) else { break };
            lineage.push(Self { pid, start: status.start });
            pid = status.parent;
        }
        if lineage.first() != Some(self) {
            lineage.clear();
        }
        lineage
    }

    /// The program's arguments, or none if they cannot be read.
    pub fn arguments(&self) -> Vec<String> {
        platform::arguments(self.pid)
    }

    /// The value that an environment variable had when the process started. Empty counts as unset.
    pub fn variable(&self, name: &str) -> Option<String> {
        let value = |entry: &String| Some(entry.strip_prefix(name)?.strip_prefix('=')?.to_owned());
        platform::environment(self.pid).iter().find_map(value).filter(|value| !value.is_empty())
    }
}

/// Whether an interactive shell started this program. Only such a shell gives a command a process
/// group of its own within a terminal's session.
pub fn is_job_of_a_shell() -> bool {
    let has_own_group = nix::unistd::getsid(None).is_ok_and(|it| it != nix::unistd::getpgrp());
    has_own_group && std::fs::File::open("/dev/tty").is_ok()
}

pub use self::platform::{boot_id, is_in_nested_namespace, is_root_namespace, pid_namespace};

#[cfg(target_os = "linux")]
mod platform {
    use std::{fs, io};

    use super::*;

    pub fn status(pid: u32) -> io::Result<Option<Status>> {
        let stat = match fs::read(format!("/proc/{pid}/stat")) {
            Err(error) if error.raw_os_error() == Some(nix::libc::ESRCH) => None,
            other => crate::sys::fs::if_found(other)?,
        };
        Ok(stat.and_then(|stat| parse(&String::from_utf8_lossy(&stat))))
    }

    fn parse(stat: &str) -> Option<Status> {
        // The program's name may contain spaces and brackets, so count from the last `)`.
        let mut fields = stat.rsplit_once(')')?.1.split_ascii_whitespace();
        if matches!(fields.next()?, "Z" | "X") {
            return None;
        }
        let parent = fields.next()?.parse().ok()?;
        Some(Status { parent, start: fields.nth(17)?.parse().ok()? })
    }

    pub fn arguments(pid: u32) -> Vec<String> {
        nul_separated(pid, "cmdline")
    }

    pub fn environment(pid: u32) -> Vec<String> {
        nul_separated(pid, "environ")
    }

    fn nul_separated(pid: u32, file: &str) -> Vec<String> {
        let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
        String::from_utf8_lossy(&bytes).split_terminator('\0').map(String::from).collect()
    }

    /// Whether the process that a container knows as `inner` is among those that this one can see.
    /// Its pid is another one here, but its start time is the same in every namespace.
    pub fn is_in_nested_namespace(inner: &Process) -> bool {
        let has_inner_pid = |pid: &u32| {
            let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
            let pids = status.lines().find_map(|line| line.strip_prefix("NSpid:"));
            let mut nested = pids.unwrap_or_default().split_ascii_whitespace().skip(1);
            nested.any(|pid| pid.parse() == Ok(inner.pid))
        };
        let names = crate::sys::fs::names_in("/proc".as_ref()).unwrap_or_default();
        let pids = names.iter().filter_map(|name| name.parse().ok());
        pids.filter(|&pid| Process::find(pid).is_some_and(|it| it.start == inner.start))
            .any(|pid| has_inner_pid(&pid))
    }

    /// Whether this is the machine's own pid namespace, from which every process can be seen. The
    /// kernel gives it a fixed number.
    pub fn is_root_namespace(namespace: u64) -> bool {
        namespace == 0xEFFF_FFFC
    }

    /// The id of this process's pid namespace. A pid is meaningful only within its namespace.
    pub fn pid_namespace() -> u64 {
        let link = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
        link.to_string_lossy().trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0)
    }

    /// An id that differs for each boot. Start times count from boot, so without this id a process
    /// could be mistaken for one from an earlier boot.
    pub fn boot_id() -> String {
        let id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        id.chars().take(8).collect()
    }
}

#[cfg(target_os = "macos")]
mod platform {
    use std::ffi::OsString;
    use std::io;

    use libproc::bsd_info::BSDInfo;
    use nix::errno::Errno;
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    use super::*;

    pub fn status(pid: u32) -> io::Result<Option<Status>> {
        match libproc::proc_pid::pidinfo::<BSDInfo>(pid.cast_signed(), 0) {
            Ok(info) => Ok(Some(Status {
                parent: info.pbi_ppid,
                start: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
            })),
            Err(_) if Errno::last() == Errno::ESRCH => Ok(None),
            Err(message) => Err(io::Error::other(message)),
        }
    }

    pub fn arguments(pid: u32) -> Vec<String> {
        strings(pid, sysinfo::Process::cmd)
    }

    pub fn environment(pid: u32) -> Vec<String> {
        strings(pid, sysinfo::Process::environ)
    }

    fn strings(pid: u32, pick: fn(&sysinfo::Process) -> &[OsString]) -> Vec<String> {
        let pid = Pid::from_u32(pid);
        let wanted = ProcessRefreshKind::nothing()
            .with_cmd(UpdateKind::Always)
            .with_environ(UpdateKind::Always);
        let Ok(mut system) = System::new() else { return Vec::new() };
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
        let strings = system.process(pid).map(pick).unwrap_or_default();
        strings.iter().map(|text| text.to_string_lossy().into_owned()).collect()
    }

    pub fn is_in_nested_namespace(_: &Process) -> bool {
        false
    }

    pub fn is_root_namespace(_: u64) -> bool {
        true
    }

    pub fn pid_namespace() -> u64 {
        0
    }

    /// No boot id is needed on macOS, where start times are wall-clock times and do not repeat.
    pub fn boot_id() -> String {
        String::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_alive_until_it_ends() {
        let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        let process = Process::find(child.id()).unwrap();
        assert_eq!(process.lineage()[1].pid, std::process::id());
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(!process.is_alive());
    }

    #[test]
    fn a_reused_pid_is_another_process() {
        let this = Process::find(std::process::id()).unwrap();
        let earlier = Process { start: this.start - 1, ..this };
        assert!(!earlier.is_alive());
        assert_eq!(earlier.lineage(), []);
    }
}
