//! Timing programs in turn, so that whatever else the machine does falls on all alike.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::rig::Cmd;

const WARM_UP_ROUNDS: usize = 3;

/// Does one thing, checks that it was done, and says how long the part that counts took.
pub type Operation<'a> = Box<dyn FnMut() -> Duration + 'a>;

/// A command that can be timed again and again, from before its start until it has been reaped.
pub struct Job {
    command: Command,
    input: Vec<u8>,
}

impl Job {
    pub fn new(command: Cmd) -> Self {
        Self::fed(command, "")
    }

    pub fn fed(command: Cmd, input: impl ToString) -> Self {
        let mut command = by_full_path(command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { command, input: input.to_string().into() }
    }

    /// It must succeed. Gives its stdout too.
    pub fn run(&mut self) -> (Duration, String) {
        let start = Instant::now();
        let mut child = self.command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(&self.input).unwrap();
        let output = child.wait_with_output().unwrap();
        let took = start.elapsed();
        let stderr = String::from_utf8_lossy(&output.stderr);
        // A hook exits with 0 even after a fault of its own.
        let is_fault = stderr.starts_with("taskpost: ");
        assert!(output.status.success() && !is_fault, "{:?}: {output:?}", self.command);
        (took, String::from_utf8_lossy(&output.stdout).into())
    }

    /// It must print `text` exactly `count` times.
    pub fn prints(&mut self, count: usize, text: &str) -> Duration {
        let (took, stdout) = self.run();
        assert_eq!(stdout.matches(text).count(), count, "{text:?} in {stdout:.2000}");
        took
    }

    pub fn is_silent(&mut self) -> Duration {
        let (took, stdout) = self.run();
        assert_eq!(stdout, "", "{:?}", self.command);
        took
    }
}

/// For a bare name and a `PATH` of its own, `Command` would fork this whole process first.
pub fn by_full_path(command: Cmd) -> Command {
    let named = command.into_std();
    let variables = || named.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let path = variables().find_map(|(name, value)| (name == "PATH").then_some(value));
    let folder = named.get_current_dir().unwrap();
    let mut command = Command::new(which::which_in(named.get_program(), path, folder).unwrap());
    command.args(named.get_args()).current_dir(folder).env_clear().envs(variables());
    command
}

/// Sorted.
pub struct Samples(Vec<Duration>);

impl Samples {
    pub fn median_ms(&self) -> f64 {
        self.percentile_ms(50)
    }

    pub fn p99_ms(&self) -> f64 {
        self.percentile_ms(99)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    fn percentile_ms(&self, percent: usize) -> f64 {
        self.0[(self.count() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
    }
}

/// Each round runs each operation once. The order is shuffled, as one that follows a write to disk
/// pays for it.
pub fn interleave<const N: usize>(rounds: usize, mut operations: [Operation; N]) -> [Samples; N] {
    let mut times = [const { Vec::new() }; N];
    let mut order: [usize; N] = std::array::from_fn(|index| index);
    for round in 0..WARM_UP_ROUNDS + rounds {
        order.sort_by_cached_key(|_| getrandom::u32().unwrap());
        for index in order {
            let took = operations[index]();
            times[index].extend((round >= WARM_UP_ROUNDS).then_some(took));
        }
    }
    times.map(|mut times| {
        times.sort();
        Samples(times)
    })
}
