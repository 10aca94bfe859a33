//! Reads the board's data in the background. Each kind of data has a feed with its own thread, so a
//! hung tmux or a slow diff delays neither the other feeds nor the keys.

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::event::BoardEvent;
use super::message::Message;
use super::task_contents::contents;
use crate::agents::observe;
use crate::model::TaskId;
use crate::model::inbox::Note;
use crate::ops::staleness::Checker;
use crate::ops::status::status;
use crate::ops::tasks::{self, Scope};
use crate::report::Result;
use crate::sessions::State;
use crate::store::Project;

/// How long a feed waits before it repeats a read. One write causes a burst of file events, and
/// busy agents cause a stream of them, so without this the feeds would read without a break.
const REPEAT_DELAY: Duration = Duration::from_millis(100);

pub struct Feeds {
    pub tasks: Feed<Scope>,
    pub status: Feed<()>,
    pub contents: Feed<TaskId>,
    pub staleness: Feed<Vec<Note>>,
}

impl Feeds {
    pub fn start(state: &State, project: &Project, events: &Sender<BoardEvent>) -> Self {
        let source =
            Source { state: state.clone(), project: project.clone(), events: events.clone() };
        Self {
            tasks: source.feed(|state, project, scope| {
                Ok(BoardEvent::Tasks(tasks::list(state, project, *scope)?))
            }),
            status: source.feed(|state, project, ()| {
                Ok(BoardEvent::Status(status(state, Some(project), observe)?))
            }),
            contents: source.feed(|state, project, task: &TaskId| {
                Ok(BoardEvent::Opened(task.clone(), contents(state, project, task)))
            }),
            staleness: source.feed(|_, project, notes: &Vec<Note>| {
                let checker = Checker::for_showing(project);
                let checked = notes.iter().map(|note| (note.id.clone(), checker.check(note)));
                Ok(BoardEvent::Checked(checked.collect()))
            }),
        }
    }
}

/// A thread that reads one kind of data on request, and sends the result as a [`BoardEvent`]. If
/// several questions arrive during a read, it answers only the latest.
pub struct Feed<Question>(Sender<Question>);

impl<Question> Feed<Question> {
    pub fn ask(&self, question: Question) {
        let _ = self.0.send(question);
    }
}

#[derive(Clone)]
struct Source {
    state: State,
    project: Project,
    events: Sender<BoardEvent>,
}

impl Source {
    fn feed<Question: PartialEq + Send + 'static>(
        &self,
        read: fn(&State, &Project, &Question) -> Result<BoardEvent>,
    ) -> Feed<Question> {
        let (Self { state, project, events }, (feed, questions)) = (self.clone(), mpsc::channel());
        thread::spawn(move || {
            let mut next = questions.recv().ok();
            while let Some(question) = next {
                let question = questions.try_iter().last().unwrap_or(question);
                let answer = read(&state, &project, &question);
                let _ = events
                    .send(answer.unwrap_or_else(|it| BoardEvent::Message(Message::failure(&it))));
                next = next_after(&question, &questions);
            }
        });
        Feed(feed)
    }
}

/// Waits for the next question. A different one is returned at once, and a repeat of `answered`
/// only after [`REPEAT_DELAY`]. Returns `None` once the board has closed.
fn next_after<Question: PartialEq>(
    answered: &Question,
    questions: &mpsc::Receiver<Question>,
) -> Option<Question> {
    let due = Instant::now() + REPEAT_DELAY;
    let mut next = questions.recv().ok()?;
    while next == *answered
        && let Some(left) = due.checked_duration_since(Instant::now())
        && let Ok(later) = questions.recv_timeout(left)
    {
        next = later;
    }
    Some(next)
}
