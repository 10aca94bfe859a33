use std::fmt::Write;
use std::process::ExitCode;

use super::output::{ACCENT, BAD, GOOD, NOTICE, Output, table};
use crate::report::Result;
use crate::report::text::one_line;
use crate::sessions::State;
use crate::ui::doctor::{Diagnosis, Severity, examine};

/// Check git, tmux, this repository and each agent, and show recent hook faults
///
/// Changes nothing. The exit status is 1 if something would keep notes from being stored or
/// delivered.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost doctor")]
pub struct Args {}

pub fn run(_: Args, output: &Output) -> Result<ExitCode> {
    let diagnoses = examine(&State::locate()?);
    output.show(&diagnoses[..], render);
    let healthy = diagnoses.iter().all(|diagnosis| diagnosis.level != Severity::Problem);
    Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn render(diagnoses: &[Diagnosis]) -> String {
    let mut rows = String::new();
    for (index, Diagnosis { subject, level, text, fix }) in diagnoses.iter().enumerate() {
        let (style, word) = match level {
            Severity::Fine => (GOOD, "ok"),
            Severity::Notice => (NOTICE, "notice"),
            Severity::Problem => (BAD, "problem"),
        };
        let _ = writeln!(rows, "{style}{word}{style:#}\t{subject}\t{}", one_line(text, usize::MAX));
        let is_said_next = diagnoses.get(index + 1).is_some_and(|next| next.fix == *fix);
        if let Some(fix) = fix.as_ref().filter(|_| !is_said_next) {
            let _ = writeln!(rows, "\t\t{ACCENT}fix:{ACCENT:#} {}", one_line(fix, usize::MAX));
        }
    }
    table(&rows)
}
