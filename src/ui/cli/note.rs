use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use super::body;
use super::options::{Misuse, Options};
use super::output::Output;
use crate::agents;
use crate::aitasks::{MigrationOptions, lock_proof};
use crate::model::TaskId;
use crate::model::inbox::{Body, Sender};
use crate::ops::notes::note::{self, NewNote, Stored};
use crate::ops::notes::other_projects;
use crate::ops::{resolve, sync};
use crate::report::Result;
use crate::store::{Project, TaskFinder};
use crate::sys::env;

/// Commit a note to a task's inbox without delivering it, as `ait note` does
///
/// The word `note` may be left out. `taskpost send` also queues the note to the task's agent.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost 12 --from 7 --text 'The grammar moved to src/grammar.txt.'
  git diff --stat | taskpost 12 --from 7 --file - --with-live
  taskpost 12 --project core --from 7 --text 'The API changed.'
  taskpost 12 --migrate --claimed-from t7 --claimed-at 2025-11-30 --base none --file old.md")]
pub struct Args {
    /// The task to write to, such as 12 or 12_3
    task: String,

    /// The sending task
    #[arg(long, value_name = "TASK")]
    from: Option<String>,

    /// The body, of at most 8192 bytes
    #[arg(long)]
    text: Option<OsString>,

    /// Read the body from a file; `-` is stdin
    #[arg(long)]
    file: Option<PathBuf>,

    /// Also print where the task is being worked on, as `taskpost resolve` does
    #[arg(long)]
    with_live: bool,

    /// Make retries safe: repeating a key returns the first note, and writes no second one
    #[arg(long)]
    key: Option<String>,

    /// Write to a task of this registered aitasks project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,

    /// This project's name, if it is registered under several
    #[arg(long, value_name = "NAME")]
    from_project: Option<String>,

    /// Record an old note, with the provenance given by the options below
    #[arg(long, help_heading = "Migrating")]
    migrate: bool,

    #[command(flatten, next_help_heading = "Migrating")]
    migration: MigrationArgs,
}

#[derive(clap::Args)]
struct MigrationArgs {
    /// Its sender: a task id, or PROJECT#ID
    #[arg(long, value_name = "REF")]
    claimed_from: Option<String>,

    /// When it was written: YYYY-MM-DD or YYYY-MM-DDTHH:MM:SSZ
    #[arg(long, value_name = "WHEN")]
    claimed_at: Option<String>,

    /// The full id of the commit that it refers to, `none` or `unknown`
    #[arg(long, value_name = "OID")]
    base: Option<String>,

    /// That commit's branch
    #[arg(long, value_name = "NAME")]
    base_branch: Option<String>,
}

const MIGRATION_FLAGS: [&str; 4] = ["--claimed-from", "--claimed-at", "--base", "--base-branch"];

impl Args {
    /// Checks the options in the same order as aitasks. Only the first failure is reported, so
    /// another order would print a different result line.
    pub(super) fn read(task: Option<String>, mut options: Options) -> Result<Self> {
        options.check()?;
        options.refuse_repeats(&["--project", "--from-project", "--text", "--file", "--from"])?;
        let has = |flag: &str| options.has(flag);
        let reason = "need-exactly-one-body-source:--text-or---file";
        refuse(has("--text") == has("--file"), reason, "give either --text or --file")?;
        options.refuse_repeats(&MIGRATION_FLAGS)?;
        options.refuse_repeats(&["--with-live", "--key"])?;

        let migrate = has("--migrate");
        let sentence = "a note is migrated within its own project";
        refuse(migrate && has("--project"), "project-not-valid-with-migrate", sentence)?;
        let alone = has("--from-project") && !has("--project");
        refuse(alone, "from-project-requires-project", "--from-project needs --project")?;
        let sentence = "with --migrate, the sender is --claimed-from";
        refuse(migrate && has("--from"), "from-not-valid-with-migrate", sentence)?;
        let (stray, sentence) =
            (MIGRATION_FLAGS.into_iter().any(has), "the migration options need --migrate");
        refuse(stray && !migrate, "migration-options-require-migrate", sentence)?;

        let filled = |flag| options.text(flag).filter(|value| !value.is_empty());
        let [claimed_from, claimed_at, base, base_branch] = MIGRATION_FLAGS.map(filled);
        Ok(Self {
            task: task.unwrap_or_default(),
            from: filled("--from"),
            text: options.value("--text"),
            file: options.value("--file").map(PathBuf::from),
            with_live: has("--with-live"),
            key: filled("--key"),
            project: options.text("--project"),
            from_project: options.text("--from-project"),
            migrate,
            migration: MigrationArgs { claimed_from, claimed_at, base, base_branch },
        })
    }

    fn body(&self) -> Result<Body> {
        match &self.file {
            Some(path) => body::from_file(path),
            None => body::from_text(self.text.as_deref().unwrap_or_default()),
        }
    }
}

fn refuse(wrong: bool, reason: &str, sentence: &str) -> Result<(), Misuse> {
    if wrong { Err(Misuse::new("note", reason, sentence)) } else { Ok(()) }
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let (project, stored) = match store(&args) {
        Ok(stored) => stored,
        Err(error) => {
            output.line(&note::error_line(&error));
            return Ok(output.explain(&error));
        }
    };
    let root = if args.project.is_some() { project.root() } else { "".as_ref() };
    output.line(&stored.line_at(&root.join(&stored.file.relative_path)));
    stored.warning().inspect(|warning| output.warn(warning));
    if !stored.is_committed() {
        return Ok(ExitCode::FAILURE);
    }
    if args.with_live {
        output.line(&resolve::resolve(&project, &stored.file.id).line());
    }
    output.published("the note", &sync::publish(&project));
    Ok(ExitCode::SUCCESS)
}

fn store(args: &Args) -> Result<(Project, Stored)> {
    let task: TaskId = args.task.parse()?;
    let home = Project::current()?;
    let (project, home_name) = match &args.project {
        Some(name) => {
            let route = other_projects::route(&home, name, args.from_project.as_deref())?;
            (route.target, Some(route.home_name))
        }
        None => (env::path("AIT_DIR").map_or(home.clone(), |dir| home.seen_from(&dir)), None),
    };
    let file = TaskFinder::new(&project).find_writable(&task)?;

    let (from, migrated) = if args.migrate {
        let MigrationArgs { claimed_from, claimed_at, base, base_branch } = &args.migration;
        let [from, at, base, branch] =
            [claimed_from, claimed_at, base, base_branch].map(Option::as_deref);
        let (from, origin) = MigrationOptions { from, at, base, branch }.check()?;
        // aitasks compares the task ids alone here, even if the sender is in another project.
        note::refuse_self(&Sender::local(from.task.clone()), &task)?;
        (from, Some(origin))
    } else {
        refuse(args.from.is_none(), "missing-from", "name the sending task with --from")?;
        let from = args.from.as_deref().unwrap_or_default().parse()?;
        let from = match home_name {
            Some(name) => other_projects::sender(&home, name, from)?,
            None => Sender::local(from),
        };
        note::refuse_self(&from, &task)?;
        (from, None)
    };
    let body = args.body()?;
    let has_claim = || {
        let session = agents::caller().ok().and_then(|caller| caller.session);
        session.is_some_and(|it| it.is_in(&home) && it.record.task.as_ref() == Some(&from.task))
    };
    let verified = migrated.is_none()
        && (has_claim() || lock_proof::holds_lock(&home.task_locks(), &from.task));
    let new = NewNote { from, verified, body, key: args.key.clone() };
    let stored = note::store(&project, std::iter::once(Ok(file)), &new, migrated).remove(0)?;
    Ok((project, stored))
}
