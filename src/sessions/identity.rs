//! Identifying a process in local state, so that it is not mistaken for another process after a
//! reboot or from inside a sandbox.

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::sys::process::{self, Process};

/// The current boot's id, and this process's pid namespace.
static HERE: LazyLock<(String, u64)> =
    LazyLock::new(|| (process::boot_id(), process::pid_namespace()));

/// A process, with the boot and the pid namespace in which its pid and start time are valid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessIdentity {
    pub process: Process,
    boot: String,
    namespace: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    Alive,
    Dead,
    /// The process may be alive, but that cannot be checked from here: it is in another pid
    /// namespace, or it cannot be inspected.
    Hidden,
}

impl ProcessIdentity {
    pub fn of(process: Process) -> Self {
        let (boot, namespace) = HERE.clone();
        Self { process, boot, namespace }
    }

    /// Parses the text that `Display` writes, which is the name of a session's folder.
    pub fn parse(name: &str) -> Option<Self> {
        let mut parts = name.split('-');
        let process =
            Process { pid: parts.next()?.parse().ok()?, start: parts.next()?.parse().ok()? };
        Some(Self { process, boot: parts.next()?.into(), namespace: parts.next()?.parse().ok()? })
    }

    /// Whether the process is in a container, and this process cannot tell if it still runs. One
    /// container cannot see into another, so that may stay unknown for ever.
    pub fn is_in_unseen_container(&self) -> bool {
        !process::is_root_namespace(self.namespace) && self.liveness() == Liveness::Hidden
    }

    pub fn liveness(&self) -> Liveness {
        self.liveness_from(&HERE)
    }

    /// The liveness as a process of this boot and pid namespace sees it.
    fn liveness_from(&self, (boot, namespace): &(String, u64)) -> Liveness {
        if self.boot != *boot && !boot.is_empty() {
            return Liveness::Dead;
        }
        if self.namespace != *namespace {
            return match process::is_in_nested_namespace(&self.process) {
                true => Liveness::Alive,
                false if process::is_root_namespace(*namespace) => Liveness::Dead,
                false => Liveness::Hidden,
            };
        }
        match Process::inspect(self.process.pid) {
            Ok(Some(process)) if process == self.process => Liveness::Alive,
            Ok(_) => Liveness::Dead,
            // Sessions are this user's, so the pid has been given to another process.
            Err(_) if Process::is_other_users(self.process.pid) => Liveness::Dead,
            Err(_) => Liveness::Hidden,
        }
    }
}

impl fmt::Display for ProcessIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}-{}", self.process.pid, self.process.start, self.boot, self.namespace)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn this_process() -> ProcessIdentity {
        ProcessIdentity::of(Process::find(std::process::id()).unwrap())
    }

    #[test]
    fn a_name_gives_its_identity_back() {
        assert_eq!(ProcessIdentity::parse(&this_process().to_string()), Some(this_process()));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_process_that_is_not_seen_is_dead_only_from_where_all_are_seen() {
        let process = Process { pid: 1, start: u64::MAX };
        let identity = ProcessIdentity { process, boot: "boot".into(), namespace: 7 };
        assert_eq!(identity.liveness_from(&("boot".into(), 8)), Liveness::Hidden);
        assert_eq!(identity.liveness_from(&("boot".into(), 0xEFFF_FFFC)), Liveness::Dead);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_same_pid_and_start_time_of_an_earlier_boot_is_dead() {
        let identity = ProcessIdentity { boot: "earlier".into(), ..this_process() };
        assert_eq!(identity.liveness(), Liveness::Dead);
    }
}
