//! Running one draft, from the prompt to the commit.

use super::announce::{self, Announced};
use super::cancel::Cancel;
use super::cause::Cause;
use super::content::TaskContent;
use super::context::Quoting;
use super::model::{Model, ModelError};
use super::progress::DraftEvent;
use super::references;
use super::reply::ParsedReply;
use super::save::{self, ContentChange};
use super::server::ModelServer;
use super::slash_commands::{self, SlashCommands};
use super::title::{Title, Types, slug_of};
use super::tool_loop::{ToolLoop, ToolPlan};
use super::tools::Toolbox;
use crate::model::TaskId;
use crate::ops::caller::Caller;
use crate::report::{Explain, Result};

#[derive(Clone, Debug)]
pub struct DraftRequest {
    pub task: TaskId,
    /// Free-form, or a slash command and what follows it.
    pub prompt: String,
    pub server: ModelServer,
    /// Ask the model, but write nothing.
    pub dry_run: bool,
}

#[derive(Debug)]
pub struct Drafted {
    /// The change that was committed or, after a dry run, the change that would have been. A dry
    /// run does not rename the task file, so the path in it is the old path.
    pub change: ContentChange,
    /// Someone changed the task while the model was writing. Their edit is kept in the history, as
    /// the version before the draft.
    pub edited_meanwhile: bool,
    pub announced: Announced,
}

#[derive(Debug, thiserror::Error)]
#[error("the prompt is empty")]
pub struct EmptyPrompt;

impl Explain for EmptyPrompt {
    fn reason(&self) -> String {
        "missing-prompt".into()
    }

    fn hint(&self) -> Option<String> {
        Some("say what to do, such as \"make this more concise\" or /generate-dev-task".into())
    }
}

/// Has the model write the task, and commits the result. On an error, the task's content is
/// unchanged.
pub fn run(
    caller: &Caller,
    DraftRequest { task: id, prompt, server, dry_run }: &DraftRequest,
    cancel: &Cancel,
    report: &mut dyn FnMut(DraftEvent),
) -> Result<Drafted> {
    let project = caller.project()?;
    let task = project.task(id)?;

    let (commands, types, quoting) =
        (SlashCommands::of(project)?, Types::of(project)?, Quoting::new());
    let (command, wish) = match slash_commands::split(prompt) {
        Some((name, "")) => (Some(commands.get(name)?), "Write it from the task above."),
        Some((name, wish)) => (Some(commands.get(name)?), wish),
        None if prompt.trim().is_empty() => return Err(EmptyPrompt.into()),
        None => (None, prompt.trim()),
    };
    let references = references::resolve(project, wish)?;
    let file = task.read()?;
    let tool_loop = ToolLoop {
        plan: if command.is_some() { ToolPlan::COMMAND } else { ToolPlan::FREE_FORM },
        model: Model::new(server)?,
        toolbox: Toolbox { state: &caller.state, project, commands: &commands, quoting: &quoting },
        system: quoting.system(command, &commands, &types),
        opening: quoting.opening(&task, &file, &references.tasks, wish)?,
    };
    references.unmatched.into_iter().for_each(|name| report(DraftEvent::Unmatched(name)));
    if !dry_run {
        save::snapshot(project, &task)?;
    }

    let reply = cancel.run(async {
        report(DraftEvent::Asking);
        tool_loop.answer(report).await
    })?;
    let reply = ParsedReply::parse(&reply).ok_or(ModelError::Empty)?;
    if quoting.is_in(&reply.body) {
        return Err(ModelError::Echo.into());
    }
    let title = reply.title.as_ref().map(|title| types.split(title)).unwrap_or_default();
    let seen = TaskContent::of(id, &task.path, &file);
    let wanted = |now: &TaskContent| drafted(&seen, now, &title, &reply.body);

    if *dry_run {
        let change = ContentChange { task, after: wanted(&seen), before: seen };
        return Ok(Drafted { change, edited_meanwhile: false, announced: Announced::default() });
    }
    let change = save::replace(project, &task, &Cause::drafted(prompt), wanted)?;
    let announced = announce::announce(caller, &change, "was rewritten with `taskpost draft`");
    let edited_meanwhile = change.before != seen && !change.is_empty();
    Ok(Drafted { change, edited_meanwhile, announced })
}

/// The task's content after the draft. `seen` is what the model was shown, and `now` is what the
/// task contains at saving time. If the model only repeated the title or type from `seen`, the
/// value from `now` is kept, so that a change made meanwhile is not undone.
fn drafted(seen: &TaskContent, now: &TaskContent, title: &Title, body: &str) -> TaskContent {
    let slug = title.slug.clone().filter(|slug| Some(slug) != slug_of(&seen.title()).as_ref());
    let issue_type = title.issue_type.clone().filter(|it| Some(it) != seen.issue_type.as_ref());
    TaskContent {
        slug: slug.unwrap_or_else(|| now.slug.clone()),
        issue_type: issue_type.or_else(|| now.issue_type.clone()),
        text: format!("\n{body}").into(),
    }
}
