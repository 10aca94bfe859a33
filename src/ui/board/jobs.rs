//! Runs the user's actions in the background. Each job calls one operation on a thread of its own,
//! and reports the outcome to the thread that draws.

use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};

use super::event::BoardEvent;
use super::message::{Message, Tone};
use crate::model::inbox::Body;
use crate::model::{NoteId, TaskId};
use crate::mux::Pane;
use crate::ops::address::Address;
use crate::ops::caller::Caller;
use crate::ops::drafting::{self, Announced, Cancel, Cancelled, Completer, History, ModelServer};
use crate::ops::notes::ack::{Notes, acknowledge};
use crate::ops::notes::send::{self, Progress};
use crate::ops::notes::send_request::SendRequest;
use crate::ops::queue::QueueOutcome;
use crate::ops::settings::Settings;
use crate::ops::steering::{self, SteeringOutcome};
use crate::report::text::counted;
use crate::report::{Result, Warning};

pub enum Job {
    Send { to: TaskId, text: String, urgent: bool },
    Reply { from: TaskId, note: NoteId, text: String, urgent: bool },
    Acknowledge(TaskId, Vec<NoteId>),
    Steer(TaskId, String),
    Guide(TaskId, String),
    Control(TaskId, fn(&Caller, &Address) -> Result<SteeringOutcome>),
    Jump(Pane),
    Completer,
    History(TaskId),
    Draft { task: TaskId, prompt: String, model: Settings, cancel: Cancel },
    Revert(TaskId, usize),
}

/// Jobs in one lane run in order, and lanes run side by side. So a push that hangs does not delay a
/// pause, and a draft does not delay a note.
#[derive(Clone, Copy)]
enum Lane {
    Notes,
    Agents,
    Text,
}

pub struct Jobs {
    caller: Caller,
    events: Sender<BoardEvent>,
    /// The thread of each lane's latest job. Each thread first waits for its predecessor, so
    /// joining these waits for every job.
    lanes: [Option<JoinHandle<()>>; 3],
}

impl Jobs {
    pub fn new(caller: Caller, events: Sender<BoardEvent>) -> Self {
        Self { caller, events, lanes: Default::default() }
    }

    pub fn start(&mut self, job: Job) {
        let lane = &mut self.lanes[job.lane() as usize];
        let (before, caller, events) = (lane.take(), self.caller.clone(), self.events.clone());
        *lane = Some(thread::spawn(move || {
            before.map(JoinHandle::join);
            let worker = Worker { caller, events, typed: job.typed().map(String::from) };
            if let Err(error) = worker.run(job) {
                worker.tell(Message::failure(&error));
            }
        }));
    }

    pub fn is_busy(&self) -> bool {
        self.lanes.iter().flatten().any(|job| !job.is_finished())
    }

    pub fn finish(self) {
        self.lanes.into_iter().flatten().for_each(|job| drop(job.join()));
    }
}

impl Job {
    fn lane(&self) -> Lane {
        match self {
            Self::Send { .. } | Self::Reply { .. } | Self::Acknowledge(..) => Lane::Notes,
            Self::Steer(..) | Self::Guide(..) | Self::Control(..) | Self::Jump(_) => Lane::Agents,
            Self::Completer | Self::History(_) | Self::Draft { .. } | Self::Revert(..) => {
                Lane::Text
            }
        }
    }

    /// The text that the user typed for this job, which is offered back if the job fails.
    fn typed(&self) -> Option<&str> {
        match self {
            Self::Send { text, .. }
            | Self::Reply { text, .. }
            | Self::Steer(_, text)
            | Self::Guide(_, text)
            | Self::Draft { prompt: text, .. } => Some(text),
            _ => None,
        }
    }
}

struct Worker {
    caller: Caller,
    events: Sender<BoardEvent>,
    typed: Option<String>,
}

impl Worker {
    fn run(&self, job: Job) -> Result<()> {
        let caller = &self.caller;
        match job {
            Job::Send { to, text, urgent } => {
                let request = SendRequest::new(vec![Address::Task(to)], Body::from_text(text)?);
                self.send(SendRequest { urgent, ..request })?;
            }
            Job::Reply { from, note, text, urgent } => {
                let request = SendRequest::new(Vec::new(), Body::from_text(text)?);
                let (from, reply_to) = (Some(from), Some(note.to_string()));
                self.send(SendRequest { from, reply_to, urgent, ..request })?;
            }
            Job::Acknowledge(task, notes) => self.acknowledge(task, &notes)?,
            Job::Steer(task, text) => self.steer(task, |it| steering::steer(caller, it, &text))?,
            Job::Guide(task, text) => self.steer(task, |it| steering::guide(caller, it, &text))?,
            Job::Control(task, operation) => self.steer(task, |it| operation(caller, it))?,
            Job::Jump(pane) => self.report(pane.jump_to().map(|()| BoardEvent::Jumped)?),
            Job::Completer => self.report(BoardEvent::Completer(Completer::of(caller.project()?)?)),
            Job::History(task) => {
                let history = History::of(caller.project()?, &task)?;
                self.report(BoardEvent::History(task, history.into()));
            }
            Job::Draft { task, prompt, model, cancel } => {
                let outcome = self.draft(task, prompt, model, &cancel);
                self.report(BoardEvent::DraftEnded);
                match outcome {
                    Err(error) if error.downcast_ref::<Cancelled>().is_some() => {
                        self.tell(Message::done(format!("{error}, and the task is as it was")));
                    }
                    outcome => outcome?,
                }
            }
            Job::Revert(task, version) => {
                let reverted = drafting::revert(caller, &task, Some(&version.to_string()))?;
                let done = format!("{} is back at version {version}", task.marker());
                self.tell_of_change(done, reverted.announced);
            }
        }
        Ok(())
    }

    fn send(&self, request: SendRequest) -> Result<()> {
        let mut stored = String::new();
        let tell = |progress: Progress| {
            let message = match (&progress, progress.warning()) {
                (Progress::Refused(error), _) => Message::failure(error),
                (Progress::Stored(note), None) => {
                    stored = format!("note {} to {}", note.id.short(), note.file.id.marker());
                    Message::done(format!("{stored} is committed"))
                }
                (Progress::Live(QueueOutcome::Queued { session, .. }), None) => {
                    Message::done(format!("{stored} is committed, and queued to {session}"))
                }
                (Progress::Live(QueueOutcome::Nobody(_)), Some(Warning { text, hint: None })) => {
                    Message::done(text)
                }
                (_, Some(warning)) => Message::warning(warning),
                (_, None) => return,
            };
            self.tell(message);
        };
        send::send(&self.caller, request, tell).map(drop)
    }

    fn acknowledge(&self, task: TaskId, notes: &[NoteId]) -> Result<()> {
        let notes = Notes::Named(notes.iter().map(NoteId::to_string).collect());
        let done = acknowledge(&self.caller, Some(task), &notes)?;
        self.tell(Message::done(match done.receipt {
            Some(receipt) => format!("acknowledged {}", counted(receipt.ids.len(), "note")),
            None => "already acknowledged".into(),
        }));
        done.synced
            .warnings("the receipt")
            .for_each(|warning| self.tell(Message::warning(warning)));
        Ok(())
    }

    fn steer(
        &self,
        task: TaskId,
        operation: impl FnOnce(&Address) -> Result<SteeringOutcome>,
    ) -> Result<()> {
        let outcome = operation(&Address::Task(task.clone()))?;
        self.tell(Message::done(format!("{}: {outcome}", task.marker())));
        outcome.warning().inspect(|&warning| self.tell(Message::warning(warning.clone())));
        Ok(())
    }

    fn draft(&self, task: TaskId, prompt: String, model: Settings, cancel: &Cancel) -> Result<()> {
        let server = ModelServer::choose(model)?;
        let request = drafting::DraftRequest { task, prompt, server, dry_run: false };
        let stream = &mut |event| self.report(BoardEvent::Draft(event));
        let drafted = drafting::run(&self.caller, &request, cancel, stream)?;
        let name = drafted.change.task.id.marker();
        let done = match (drafted.change.is_empty(), drafted.edited_meanwhile) {
            (true, _) => format!("{name} already says this, so nothing changed"),
            (false, false) => format!("{name} is drafted; h then Enter undoes it"),
            (false, true) => format!("{name}'s draft replaced an edit; h then Enter restores it"),
        };
        self.tell_of_change(done, drafted.announced);
        Ok(())
    }

    fn tell_of_change(&self, done: String, announced: Announced) {
        let mut warnings = announced.warnings.into_iter();
        self.tell(match warnings.next() {
            Some(first) => {
                Message::warning(Warning { text: format!("{done}; {}", first.text), ..first })
            }
            None => Message::done(done),
        });
        warnings.for_each(|warning| self.tell(Message::warning(warning)));
    }

    fn tell(&self, message: Message) {
        let unsent = self.typed.clone().filter(|_| message.tone == Tone::Failure);
        self.report(BoardEvent::Message(Message { unsent, ..message }));
    }

    fn report(&self, event: BoardEvent) {
        let _ = self.events.send(event);
    }
}
