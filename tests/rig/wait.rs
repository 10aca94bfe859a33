//! Waiting on a condition, never on the clock.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// How long anything may take on a loaded machine. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

const FIRST_NAP: Duration = Duration::from_millis(1);
const LONGEST_NAP: Duration = Duration::from_millis(100);

/// Waits until `check` holds.
#[track_caller]
pub fn wait_until(what: &str, mut check: impl FnMut() -> bool) {
    wait_for(what, || check().then_some(()));
}

/// Waits until `probe` has a value.
#[track_caller]
pub fn wait_for<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    let Some(value) = poll(PATIENCE, probe) else { panic!("gave up waiting for {what}") };
    value
}

/// The first value of `probe`, or `None` once `limit` has passed.
pub fn poll<T>(limit: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + limit;
    let mut nap = FIRST_NAP;
    loop {
        let late = Instant::now() > deadline;
        let value = probe();
        if value.is_some() || late {
            return value;
        }
        sleep(nap);
        nap = LONGEST_NAP.min(nap * 3 / 2);
    }
}
