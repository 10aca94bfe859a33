use std::process::ExitCode;

use serde_json::json;

use super::output::Output;
use crate::agents;
use crate::ops::address::task_at;
use crate::ops::drafting::{
    self, Announced, Cancel, Cancelled, ContentChange, DraftEvent, DraftRequest, Drafted,
    ModelServer,
};
use crate::ops::settings::Settings;
use crate::report::{Result, ResultLine, Warning};

/// The exit status after Ctrl-C, which is what a shell reports for a program that SIGINT ended.
const INTERRUPTED: u8 = 130;

/// Have a model write or rewrite a task's title and text
///
/// The task is committed first, so `taskpost revert` undoes the draft. Its notes and other front
/// matter stay as they are. Nothing is sent anywhere until you choose a model.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost draft 12 make this more concise
  taskpost draft 12 '/generate-story for #Checkout-Redesign' --model claude-sonnet-4-6
  taskpost draft 12 /generate-dev-task --model qwen3 --base-url http://localhost:8080/v1

Commands: /generate-prd, -epic, -story, -decision, -feedback, -dev-task and -qa-test, and any
that the project has in aitasks/metadata/prompts/.")]
pub struct Args {
    /// The task
    task: String,

    /// What to do, or a slash command. In quotes, #Some-Title or #t12 adds another task
    #[arg(required = true)]
    prompt: Vec<String>,

    #[command(flatten)]
    model: ModelFlags,

    /// Print the reply, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct ModelFlags {
    /// The model [default: $TASKPOST_MODEL, else `model` in ~/.config/taskpost/config.toml]
    #[arg(long)]
    model: Option<String>,

    /// An OpenAI-compatible server [default: $TASKPOST_BASE_URL, else `base_url` in that file]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
}

impl From<ModelFlags> for Settings {
    fn from(ModelFlags { model, base_url }: ModelFlags) -> Self {
        Self { model, base_url }
    }
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let dry_run = args.dry_run;
    let mut view = View { output, asked: false, in_line: false };
    let outcome = ask(args, &mut view);
    view.end_line();
    let error = match outcome {
        Ok(drafted) => return Ok(summarise(&drafted, dry_run, output)),
        Err(error) => error,
    };
    // Without `--json`, stdout carries only the model's text, so there is no result line.
    if output.is_json() {
        output.line(&ResultLine::error("DRAFT_ERROR", &error));
    }
    let failure = output.explain(&error);
    if view.asked {
        output.say("The task is as it was.");
    }
    Ok(if error.downcast_ref::<Cancelled>().is_some() { INTERRUPTED.into() } else { failure })
}

fn ask(Args { task, prompt, model, dry_run }: Args, view: &mut View) -> Result<Drafted> {
    let caller = agents::caller()?;
    let (task, server) = (task_at(&caller, &task)?, ModelServer::choose(model.into())?);
    let request = DraftRequest { task, prompt: prompt.join(" "), server, dry_run };
    let show = &mut |event| view.show(event, &request.server);
    drafting::run(&caller, &request, &Cancel::on_interrupt(), show)
}

/// Prints a draft's events, and keeps progress on stderr out of the middle of a line of the reply.
struct View<'a> {
    output: &'a Output,
    /// Whether a request has gone to the model.
    asked: bool,
    /// Whether the text printed so far ends in the middle of a line.
    in_line: bool,
}

impl View<'_> {
    fn show(&mut self, event: DraftEvent, server: &ModelServer) {
        match event {
            DraftEvent::Unmatched(name) => self.output.hint(format!(
                "#{name} matches no task, so it stays plain text; `taskpost list` shows the titles"
            )),
            DraftEvent::Asking => {
                self.asked = true;
                self.output.progress(format!("asking {} at {}", server.model(), server.place()));
            }
            DraftEvent::Text(text) if text.is_empty() => {}
            DraftEvent::Text(text) => {
                self.output.stream(&text);
                self.in_line = !text.ends_with('\n');
            }
            DraftEvent::Tool { name, argument } => {
                self.end_line();
                self.output.progress(format!("{name} {argument}"));
            }
        }
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.in_line) {
            self.output.stream("\n");
        }
    }
}

fn summarise(drafted: &Drafted, dry_run: bool, output: &Output) -> ExitCode {
    let Drafted { change, edited_meanwhile, announced } = drafted;
    let (id, path) = (&change.task.id, change.task.relative_path.display());
    if dry_run {
        output.say(format!("\nThis was a dry run: task {id} is as it was."));
    } else if change.is_empty() {
        output.say(format!("\nTask {id} already says this, so nothing changed."));
    } else {
        output.say(format!("\nDrafted {path}. To undo: taskpost revert {id}"));
        tell_of(change, announced, output);
    }
    if *edited_meanwhile {
        output.warn(&Warning::new(format!(
            "task {id} was edited while the model wrote; the draft replaced the edit"
        )));
        output.hint(format!("the edit is kept as a version: `taskpost revert {id}` restores it"));
    }
    let document = json!({
        "result": if dry_run { "DRAFT_PREVIEW" } else { "DRAFTED" },
        "task": id,
        "path": path.to_string(),
        "title": change.after.title(),
        "issue_type": change.after.issue_type,
        "body": change.after.body(),
        "changed": !change.is_empty(),
        "edited_meanwhile": edited_meanwhile,
    });
    output.show(&document, |_| String::new())
}

/// Reports what a draft or a revert did besides changing the text: a new title, a new type, and the
/// note to the task's holder.
pub fn tell_of(change: &ContentChange, announced: &Announced, output: &Output) {
    let ContentChange { before, after, .. } = change;
    if before.slug != after.slug {
        output.say(format!(
            "Its title is now \"{}\", and was \"{}\".",
            after.title(),
            before.title()
        ));
    }
    if let Some(issue_type) = &after.issue_type
        && before.issue_type != after.issue_type
    {
        output.say(format!("Its type is now {issue_type}."));
    }
    if let Some(session) = &announced.queued_to {
        output.say(format!("A note about it is queued to its holder, {session}."));
    }
    announced.warnings.iter().for_each(|warning| output.warn(warning));
}
