use std::fmt::Write;
use std::process::ExitCode;

use super::output::{ACCENT, BAD, GOOD, NOTICE, Output, table};
use crate::report::Result;
use crate::report::text::one_line;
use crate::sessions::State;
use crate::ui::doctor::{Finding, Level, examine};

/// Check git, tmux, this repository and each agent, and show recent hook faults
///
/// Changes nothing. The status is 1 if something would keep notes from being stored or arriving.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost doctor")]
pub struct Args {}

pub fn run(_: Args, output: &Output) -> Result<ExitCode> {
    let findings = examine(&State::locate()?);
    output.show(&findings[..], render);
    let healthy = findings.iter().all(|finding| finding.level != Level::Problem);
    Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn render(findings: &[Finding]) -> String {
    let mut rows = String::new();
    for (index, Finding { subject, level, text, fix }) in findings.iter().enumerate() {
        let (style, word) = match level {
            Level::Fine => (GOOD, "ok"),
            Level::Notice => (NOTICE, "notice"),
            Level::Problem => (BAD, "problem"),
        };
        let _ = writeln!(rows, "{style}{word}{style:#}\t{subject}\t{}", one_line(text, usize::MAX));
        let is_said_next = findings.get(index + 1).is_some_and(|next| next.fix == *fix);
        if let Some(fix) = fix.as_ref().filter(|_| !is_said_next) {
            let _ = writeln!(rows, "\t\t{ACCENT}fix:{ACCENT:#} {}", one_line(fix, usize::MAX));
        }
    }
    table(&rows)
}
