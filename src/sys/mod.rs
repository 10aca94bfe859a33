//! Thin wrappers over the operating system, with no knowledge of tasks or notes.
//!
//! [`fs`] and [`flock`] write and lock files. [`process`] identifies processes, [`exit`] waits for
//! one to end, and [`command`] runs a program under a time limit. [`env`](mod@env), [`signals`] and
//! [`glibc`] concern this process itself.

pub mod command;
pub mod env;
pub mod exit;
pub mod flock;
pub mod fs;
pub mod glibc;
pub mod process;
pub mod removal;
pub mod signals;

use crate::report::text::hex;

/// `bytes` random bytes as lowercase hex.
pub fn random_hex(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the operating system has a random source");
    hex(&random)
}

/// What `hostname` prints.
pub fn hostname() -> String {
    let name = nix::unistd::gethostname().unwrap_or_default();
    name.to_string_lossy().into_owned()
}
