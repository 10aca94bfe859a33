//! The pinned CLIs that `scripts/test` installs, and a limit on how many tests use them at once.

use std::fs::File;
use std::num::NonZero;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use super::super::wait::poll;
use super::{Cmd, Place, Spot};

/// The npm prefix of the agents, Node and the MCP client.
pub fn agents_dir() -> PathBuf {
    let cache = taskpost::internals::env::xdg("XDG_CACHE_HOME", ".cache").expect("HOME is set");
    cache.join("taskpost/agents")
}

/// `place` with the pinned Node and the agents on its `PATH`.
#[track_caller]
pub fn with_node(place: impl Place) -> Spot {
    let spot = place.here();
    let mut path = locate("node").parent().unwrap().as_os_str().to_owned();
    path.extend([":".as_ref(), spot.variable("PATH").unwrap_or_default()]);
    spot.env("PATH", path)
}

/// The bare command of an agent. Its world holds a slot from here on.
#[track_caller]
pub fn command(spot: &Spot, program: &str) -> Cmd {
    let program = locate(program);
    spot.world().expect_residents();
    // The demo does not queue behind tests.
    if cfg!(test) {
        assert_in_agents_module();
        spot.world().agent_slot().get_or_init(take_slot);
    }
    with_node(spot).cmd(program, &[])
}

/// `scripts/test --quick` knows the tests of real agents by their module. A test's thread is named
/// after the test.
#[track_caller]
fn assert_in_agents_module() {
    let test = thread::current().name().unwrap_or("an unnamed thread").to_owned();
    assert!(test.starts_with("agents::"), "{test} starts an agent: move it to tests/suite/agents");
}

#[track_caller]
fn locate(program: &str) -> PathBuf {
    let path = agents_dir().join("node_modules/.bin").join(program);
    assert!(path.exists(), "{} is missing: `scripts/test --setup` installs it", path.display());
    path
}

/// A starting agent keeps a core busy. The slots are file locks, so that test runs in several
/// checkouts share them.
fn take_slot() -> File {
    let slots = thread::available_parallelism().map_or(1, NonZero::get).min(4);
    let take = |slot| {
        let file = File::create(agents_dir().join(format!("slot-{slot}.lock"))).unwrap();
        file.try_lock().is_ok().then_some(file)
    };
    let hour = Duration::from_secs(3600);
    poll(hour, || (0..slots).find_map(take)).expect("other tests give up their agents")
}
