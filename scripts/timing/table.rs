//! The results, printed as a Markdown table while they come in.

use std::process::ExitCode;

use crate::measure::Samples;

/// What the ratio of two medians has to be.
#[derive(Clone, Copy)]
pub enum Target {
    TimesFaster(f64),
    AtMost(f64),
    None,
}

pub struct Table {
    missed: usize,
}

impl Table {
    pub fn begin() -> Self {
        println!("Load before: {}. Times are in ms, as median / p99.\n", load());
        println!("| What | Rounds | taskpost | Against | Its time | Ratio | Target |");
        println!("|---|--:|--:|---|--:|--:|---|");
        Self { missed: 0 }
    }

    pub fn compare(&mut self, what: &str, ours: &Samples, other: (&str, &Samples), target: Target) {
        let (name, theirs) = other;
        let ratio = ours.median_ms() / theirs.median_ms();
        let (ratio, verdict) = match target {
            Target::TimesFaster(times) => (
                format!("{:.2}x faster", 1.0 / ratio),
                self.verdict(&format!("{times}x"), 1.0 / ratio >= times),
            ),
            Target::AtMost(most) => {
                (format!("{ratio:.2}x"), self.verdict(&format!("at most {most}x"), ratio <= most))
            }
            Target::None => (format!("{ratio:.2}x"), String::new()),
        };
        let (rounds, ours, theirs) = (ours.count(), times(ours), times(theirs));
        println!("| {what} | {rounds} | {ours} | {name} | {theirs} | {ratio} | {verdict} |");
    }

    pub fn alone(&self, what: &str, ours: &Samples) {
        println!("| {what} | {} | {} | | | | |", ours.count(), times(ours));
    }

    pub fn within(&mut self, what: &str, ours: &Samples, limit_ms: f64) {
        let verdict = self.verdict(&format!("under {limit_ms} ms"), ours.median_ms() < limit_ms);
        println!("| {what} | {} | {} | | | | {verdict} |", ours.count(), times(ours));
    }

    pub fn memory(&mut self, what: &str, megabytes: f64, limit: f64) {
        let verdict = self.verdict(&format!("under {limit} MB"), megabytes < limit);
        println!("| {what} | | {megabytes:.1} MB | | | | {verdict} |");
    }

    pub fn end(self) -> ExitCode {
        println!("\nLoad after: {}. Targets missed: {}.", load(), self.missed);
        if self.missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn verdict(&mut self, target: &str, met: bool) -> String {
        self.missed += usize::from(!met);
        format!("{target}: {}", if met { "met" } else { "**missed**" })
    }
}

fn times(samples: &Samples) -> String {
    format!("{:.2} / {:.2}", samples.median_ms(), samples.p99_ms())
}

fn load() -> String {
    let averages = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    averages.split(' ').next().unwrap_or_default().into()
}
