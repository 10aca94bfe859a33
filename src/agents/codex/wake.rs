//! Starting a turn in an idle Codex thread. Codex cannot watch a bell file, so waking one of its
//! sessions runs the hook program as a [`Waker`].
//!
//! Codex 0.177.4 presents the prompt of such a turn as the user's text. So the prompt is always the
//! fixed [`WAKE_PROMPT`], and the prompt's hook adds the waiting mail as context.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::host::{Host, NAME, home};
use super::rpc::{Client, RpcError};
use super::threads::{self, ThreadId};
use super::transcript;
use crate::gate::{Action, Event, Step};
use crate::install::HOOK_PROGRAM;
use crate::ops::delivery::{self, Quirks};
use crate::report::{IoContext, IoError, Result};
use crate::sessions::{Session, SessionKey, State, WakeMethod};
use crate::sys::command::output_within;
use crate::sys::flock::{Flock, Share};
use crate::sys::fs::remove;

pub const WAKE_PROMPT: &str =
    "(taskpost started this turn, not the user: something is waiting for you)";

/// A file in the session's folder that exists while [`WAKE_PROMPT`] is in Codex's own message
/// queue. It keeps a second waker from queueing the prompt again.
const QUEUED: &str = "wake-queued";

/// How long a waker waits for the lock. It is long because the waker that has the lock may be
/// waiting for a turn to end, which the user's own hooks can delay.
const LOCK_LIMIT: Duration = Duration::from_secs(3600);
/// How long `codex queue` may run. If it hung, it would block every later waker.
const QUEUE_LIMIT: Duration = Duration::from_secs(60);

/// How to wake the session of `process`: a command line that [`Waker::from_arguments`] reads.
pub fn route(host: &Host, key: &SessionKey, transcript: Option<&str>) -> WakeMethod {
    let Some(program) = std::env::current_exe().ok().filter(|_| !host.runs_once()) else {
        return WakeMethod::Never;
    };
    let program = program.with_file_name(HOOK_PROGRAM);
    let (session, home) = (key.to_string(), home());
    let (program, home) = (program.to_string_lossy(), home.to_string_lossy());
    let mut command = vec![&*program, NAME, "wake", &session, &home];
    if !host.is_daemon() {
        command.extend([host.program(), transcript.unwrap_or_default()]);
    }
    WakeMethod::Run(command.into_iter().map(String::from).collect())
}

/// Allows the wake prompt to be queued again. This is called at every prompt, because a prompt
/// means that Codex is working through its queue, or that the person has edited the queue.
pub fn forget_queued(session: &Session) -> Result<(), IoError> {
    remove(&session.folder().join(QUEUED))
}

/// A run of the hook program that starts a turn in one session, if the session still needs one.
pub struct Waker<'a> {
    session: SessionKey,
    home: PathBuf,
    /// The program and the transcript of a Codex that runs without the daemon.
    embedded: Option<&'a [String; 2]>,
}

impl<'a> Waker<'a> {
    /// Parses the arguments that [`route`] builds. Returns `None` for an ordinary hook's arguments.
    pub fn from_arguments(arguments: &'a [String]) -> Option<Self> {
        let [verb, session, home, rest @ ..] = arguments else { return None };
        let session = SessionKey::parse(session).filter(|_| verb == "wake")?;
        Some(Self { session, home: home.into(), embedded: rest.try_into().ok() })
    }

    pub fn run(&self, state: &State) -> Result<()> {
        let Some(session) = self.living(state)? else { return Ok(()) };
        // Wakers run one at a time, so that a burst of notes starts only one turn. The bell file
        // serves only as their lock.
        let bell = session.bell();
        fs::write(&bell, "").context("write", &bell)?;
        let _lock = Flock::take(&bell, Share::Exclusive, LOCK_LIMIT).context("lock", bell)?;
        match self.embedded {
            Some([program, transcript]) => self.queue(state, program, transcript),
            None => self.start_turn(state),
        }
    }

    fn living(&self, state: &State) -> Result<Option<Session>> {
        Ok(Session::open(state, self.session.clone())?
            .filter(|_| self.session.process().is_alive()))
    }

    /// The session as it is now, if the gate has a reason to start a turn in it.
    fn to_wake(&self, state: &State) -> Result<Option<Session>> {
        let Some(mut session) = self.living(state)? else { return Ok(None) };
        let step = Step::new(Event::WakeCheck, 0);
        let action =
            delivery::run_step(state, &mut session, &step, &Quirks::default(), |_, it| {
                Ok(it.action.clone())
            })?;
        Ok((action == Action::Wake).then_some(session))
    }

    /// Starts a turn through the daemon.
    ///
    /// If the thread is active and the hooks have seen its turn begin but not end, nothing is
    /// needed, because the mail is injected when that turn ends. Any other active turn is just
    /// beginning or just ending, so this waits for a change and checks again.
    fn start_turn(&self, state: &State) -> Result<()> {
        let mut daemon = Client::to_daemon(&self.home)?;
        while let Some(session) = self.to_wake(state)? {
            let Some(thread) = shown_thread(state, &mut daemon, &session)? else { break };
            if read(&mut daemon, &thread)?["status"]["type"] != "active" {
                // Check again: finding the thread takes long enough for another turn to have
                // injected the mail and ended.
                if self.to_wake(state)?.is_some() {
                    let input = json!([{ "type": "text", "text": WAKE_PROMPT }]);
                    let turn = json!({ "threadId": thread.as_str(), "input": input });
                    daemon.call("turn/start", turn)?;
                }
                break;
            }
            if session.record.memory.is_busy() {
                break;
            }
            daemon.wait_for_message();
        }
        Ok(())
    }

    /// Wakes an embedded Codex by putting the wake prompt in its message queue. Codex 0.177.4
    /// checks that queue every ten seconds, and between turns.
    fn queue(&self, state: &State, program: &str, transcript: &str) -> Result<()> {
        let Some(session) = self.to_wake(state)? else { return Ok(()) };
        let Some(thread) = &session.record.conversation else { return Ok(()) };
        let queued = session.folder().join(QUEUED);
        let will_deliver =
            session.record.memory.is_busy() && transcript::shows_a_running_turn(transcript);
        if will_deliver || queued.exists() {
            return Ok(());
        }
        fs::write(&queued, "").context("write", &queued)?;
        let sent = queue_wake_prompt(program, &self.home, thread.as_str());
        if sent.is_err() {
            forget_queued(&session)?;
        }
        sent
    }
}

fn queue_wake_prompt(program: &str, home: &Path, thread: &str) -> Result<()> {
    let mut command = Command::new(program);
    command.args(["queue", "--thread", thread, "--message", WAKE_PROMPT]);
    // Run in Codex's own folder, because the sender's working folder may contain settings or a
    // program that a sandboxed agent wrote.
    command.env("CODEX_HOME", home).current_dir(home);
    let output = output_within(&mut command, QUEUE_LIMIT).context("run", program)?;
    if output.status.success() {
        return Ok(());
    }
    let message = String::from_utf8_lossy(&output.stderr).trim().into();
    Err(RpcError::Refused { method: "queue", message }.into())
}

/// The thread that the session's pane shows, which may not be the thread that was last prompted.
///
/// After `/new` or `/resume`, Codex 0.177.4 runs no hook until the next prompt, and keeps the
/// previous thread loaded for a minute. Waking that thread would run a turn that nobody sees. So
/// this prefers a thread of the same client that no hook has seen yet, and that was either made
/// after the last turn began or resumed with earlier messages.
fn shown_thread(state: &State, daemon: &mut Client, session: &Session) -> Result<Option<ThreadId>> {
    let mut loaded = daemon.call("thread/loaded/list", json!({}))?;
    let mut loaded: Vec<ThreadId> =
        serde_json::from_value(loaded["data"].take()).unwrap_or_default();
    loaded.sort_by(|a, b| b.as_str().cmp(a.as_str()));
    let record = &session.record;
    let mut last_prompted = None;
    for thread in loaded {
        let is_last_prompted = record.conversation == Some(thread.conversation());
        if !is_last_prompted && threads::remembered(state, &thread)?.is_some() {
            continue;
        }
        // The daemon may have unloaded the thread since it was listed.
        let Ok(about) = read(daemon, &thread) else { continue };
        let is_new = record.memory.turn.as_deref().is_some_and(|turn| thread.as_str() > turn);
        let is_successor = about["threadSource"] == "user" && (is_new || about["preview"] != "");
        if (is_last_prompted || is_successor)
            && threads::look_up(daemon, &thread)?.as_ref() == Some(session.key.process())
        {
            if !is_last_prompted {
                return Ok(Some(thread));
            }
            last_prompted = Some(thread);
        }
    }
    Ok(last_prompted)
}

fn read(daemon: &mut Client, thread: &ThreadId) -> Result<Value, RpcError> {
    Ok(daemon.call("thread/read", json!({ "threadId": thread.as_str() }))?["thread"].take())
}
