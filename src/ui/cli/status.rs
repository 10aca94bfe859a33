use std::fmt::Write;
use std::process::ExitCode;

use super::output::{ACCENT, BOLD, DIM, GOOD, NOTICE, Output, table};
use crate::agents::observe;
use crate::gate::Activity;
use crate::ops::status::{AgentStatus, MailSummary, Status, status};
use crate::report::Result;
use crate::report::text::{ago, counted, one_line, printable};
use crate::sessions::State;
use crate::store::Project;
use crate::store::exchange::Unpushed;

const TITLE_WIDTH: usize = 32;
const STEER_WIDTH: usize = 60;
const PATH_WIDTH: usize = 200;

/// Show the live sessions, what each is doing, and the mail that waits
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  taskpost status\n  taskpost status --all --json")]
pub struct Args {
    /// Every session on this machine, not only this repository's
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let project = Project::current().ok().filter(|_| !args.all);
    let status = status(&State::locate()?, project.as_ref(), observe)?;
    let code = output.show(&status, |status| render(status, project.is_none()));
    status.warnings.iter().for_each(|warning| output.warn(warning));
    Ok(code)
}

fn render(status: &Status, with_repository: bool) -> String {
    let mut text = String::from("No agent is live.\n");
    if !status.agents.is_empty() {
        let last = if with_repository { "\tREPOSITORY" } else { "" };
        let mut rows = format!("{DIM}TASK\tTITLE\tUNREAD\tSESSION\tPANE\tSTATE{last}{DIM:#}\n");
        rows.extend(status.agents.iter().map(|agent| row(agent, with_repository)));
        text = table(&rows);
    }
    let mut details = String::new();
    for agent in &status.agents {
        let name =
            agent.task.as_ref().map_or_else(|| agent.session.to_string(), |task| task.id.marker());
        describe(&mut details, &name, &agent.mail, "");
    }
    for waiting in &status.waiting {
        let name = waiting.task.marker();
        if let Some(worktree) = &waiting.worktree {
            let worktree = one_line(&worktree.to_string_lossy(), PATH_WIDTH);
            let _ = writeln!(
                details,
                "{BOLD}{name}{BOLD:#}: goes to the next agent to start in {worktree}"
            );
        }
        describe(&mut details, &name, &waiting.mail, " for the next holder");
    }
    if let Some(Unpushed { upstream, commits: commits @ 1.. }) = &status.unpushed {
        let (commits, upstream) = (counted(*commits, "unpushed commit"), printable(upstream));
        let _ =
            writeln!(details, "{NOTICE}{commits}{NOTICE:#} for {upstream}: run `taskpost sync`");
    }
    if !details.is_empty() {
        text.extend(["\n", &details]);
    }
    text
}

fn row(agent: &AgentStatus, with_repository: bool) -> String {
    let task = agent.task.as_ref().map_or_else(
        || "-\t\t".into(),
        |task| {
            format!(
                "{BOLD}{}{BOLD:#}\t{}\t{}",
                task.id.marker(),
                one_line(&task.title, TITLE_WIDTH),
                task.unread
            )
        },
    );
    let pane = agent.pane.as_ref().map_or_else(|| "-".into(), |pane| pane.id.to_string());
    let style = match agent.activity {
        _ if agent.mail.paused => NOTICE,
        Activity::AwaitingPermission => NOTICE,
        Activity::Working => GOOD,
        Activity::Idle | Activity::Unknown => DIM,
    };
    let repository = agent.repository.as_ref().filter(|_| with_repository);
    let repository =
        repository.map(|root| format!("\t{}", one_line(&root.to_string_lossy(), PATH_WIDTH)));
    let (session, doing) = (&agent.session, agent.doing());
    format!(
        "{task}\t{session}\t{ACCENT}{pane}{ACCENT:#}\t{style}{doing}{style:#}{}\n",
        repository.unwrap_or_default()
    )
}

fn describe(text: &mut String, name: &str, mail: &MailSummary, for_whom: &str) {
    let mut line = |what: String| text.extend([format!("{BOLD}{name}{BOLD:#}: {what}\n")]);
    if let Some(steer) = &mail.steer {
        let quoted = one_line(&steer.text, STEER_WIDTH);
        line(format!("a steer waits{for_whom}, from {}: \"{quoted}\"", ago(steer.written)));
    }
    if mail.guidance > 0 {
        line(format!("{} of guidance queued{for_whom}", counted(mail.guidance, "piece")));
    }
    if mail.queued > 0 {
        line(format!("{} queued", counted(mail.queued, "note")));
    }
}
