//! Deciding what happens at one step of a session, given the mail that waits for the session.

use super::event::{Action, Decision, Event, PromptAuthor, Step};
use super::frame;
use super::interface::Interface;
use super::pending::{Activity, Item, Memory, Pending, PendingNote, Topic, UserText};
use crate::report::text::{counted, one_line};

/// How many characters of a steer are shown in the toast that announces it.
const TOAST_WIDTH: usize = 60;

const LOOP_STOPPED: &str = "loop stopped";

/// What the gate needs, besides the mail itself, to write the text for the model.
pub struct Wording<'a> {
    /// The session's random secret. Only a person's text carries it, so the model can tell that
    /// text from an imitation.
    pub mark: &'a str,
    pub interface: Interface,
    /// Returns the remarks to show beside a note, such as that the code it cites has changed. This
    /// is a callback so that only notes that are about to be injected are checked.
    pub remarks: &'a dyn Fn(&PendingNote) -> Vec<String>,
}

/// Decides one step, and updates `memory` to the session's state after the decision is carried out.
pub fn decide(step: &Step, pending: &Pending, memory: &mut Memory, wording: &Wording) -> Decision {
    let mut gate = Gate { step, pending, memory, wording, decision: Decision::default() };
    gate.decision.action = if step.subagent { gate.subagent() } else { gate.main_agent() };
    gate.decision
}

/// The inputs of one call to [`decide`], and the decision that is being built.
struct Gate<'a> {
    step: &'a Step,
    pending: &'a Pending,
    memory: &'a mut Memory,
    wording: &'a Wording<'a>,
    decision: Decision,
}

impl Gate<'_> {
    /// A subagent's tool calls are paused and refused like the main agent's. A subagent is never
    /// given any mail, because the main agent would then not see that mail.
    fn subagent(&self) -> Action {
        match &self.step.event {
            Event::BeforeTool { .. } if self.pending.paused => Action::Wait,
            Event::BeforeTool { tool, .. } if self.pending.steer.is_some() => {
                Action::Refuse(frame::subagent_refusal(tool))
            }
            _ => Action::Proceed,
        }
    }

    fn main_agent(&mut self) -> Action {
        match &self.step.event {
            Event::Prompt(author) => return self.prompt(*author),
            Event::BeforeTool { tool, batch } => return self.before_tool(tool, batch.as_ref()),
            Event::TurnEnd { max_streak } => return self.turn_end(*max_streak),
            Event::WakeCheck => return self.wake_check(),
            Event::Start => {
                // A compaction also reports `Start`, and can come in the middle of a turn. So
                // `Start` means idle only if nothing else is known.
                if self.memory.activity == Activity::Unknown {
                    self.memory.activity = Activity::Idle;
                }
                self.add_notices_and_notes();
            }
            // Codex 0.177.4 can report the end of a background command after its turn is over. No
            // model request follows, so mail that was injected here would go unseen.
            Event::AfterTool if self.is_same_turn() && !self.memory.is_busy() => {}
            Event::AfterTool => {
                self.become_working();
                self.add_notices_and_notes();
            }
            Event::BatchEnd => {
                self.become_working();
                self.memory.steered_batch = None;
                self.add_notices_and_notes();
            }
            Event::Watching => {
                // A prompt that was typed ahead starts its turn with no prompt event of its own.
                if !self.memory.is_busy() {
                    self.memory.activity = Activity::Working;
                }
                self.memory.watched = true;
            }
            Event::WatchEnd if !self.memory.watched => {}
            Event::PermissionWait => self.memory.activity = Activity::AwaitingPermission,
            Event::Interrupt | Event::WatchEnd => {
                self.interrupted();
                self.decision.needs_wake = self.has_urgent_note();
            }
            Event::End => {}
        }
        Action::Proceed
    }

    fn prompt(&mut self, author: PromptAuthor) -> Action {
        if author == PromptAuthor::Person {
            self.memory.wakes = 0;
        }
        if self.is_same_turn() && self.memory.is_busy() {
            // This prompt joins a turn that is still running. That turn's next step delivers the
            // waiting mail, so a wake is not needed.
            return if author == PromptAuthor::Wake { Action::CancelWake } else { Action::Proceed };
        }
        if self.memory.is_busy() && self.memory.turn.is_some() && self.step.turn.is_some() {
            // A new turn has begun although the last one never ended, so the agent did not report
            // an interrupt (Gemini CLI 0.72.0 runs no hook on Esc).
            let was_looping = self.memory.looping.is_some();
            self.memory.end_unreported_turn();
            if was_looping && self.memory.looping.is_none() {
                self.toast(LOOP_STOPPED.into());
            }
        }
        self.become_idle();
        if author == PromptAuthor::Wake {
            if !self.has_reason_for_turn() {
                return Action::CancelWake;
            }
            self.next_turn();
        } else {
            self.add_notices();
            self.add_steer();
            self.add_notes();
        }
        self.memory.epoch += 1;
        self.become_working();
        Action::Proceed
    }

    fn before_tool(&mut self, tool: &str, batch: Option<&String>) -> Action {
        self.become_working();
        self.memory.streak = 0;
        if self.pending.paused {
            return Action::Wait;
        }
        if let Some(steer) = &self.pending.steer {
            self.add_notices();
            self.memory.steered_batch = batch.cloned();
            self.use_steer(steer);
            // Notes go with the refusal, because the agent may report no further step for a call
            // that did not run.
            self.add_notes();
            return Action::Refuse(frame::replaced_call(steer, tool, self.wording.mark));
        }
        // The model chose the other calls of the steered batch before it could read the steer.
        if batch.is_some() && batch == self.memory.steered_batch.as_ref() {
            return Action::Refuse(frame::call_in_steered_batch(tool));
        }
        self.memory.steered_batch = None;
        self.add_notices_and_notes();
        Action::Proceed
    }

    /// Extends the turn if guidance, a loop or an urgent note needs another one. If the agent
    /// allows no further extension, the turn ends and the decision asks for a wake instead.
    fn turn_end(&mut self, max_streak: Option<u32>) -> Action {
        self.memory.steered_batch = None;
        if let Some(finished) = self.memory.looping.take_if(|it| it.iteration >= it.max) {
            let iterations = counted(finished.max as usize, "iteration");
            self.toast(format!("loop finished after {iterations}"));
        }
        let wanted = self.has_reason_for_turn();
        if !wanted || max_streak.is_some_and(|max| self.memory.streak >= max) {
            self.become_idle();
            self.decision.needs_wake = wanted;
            return Action::Proceed;
        }
        self.next_turn();
        self.memory.streak += 1;
        self.become_working();
        Action::Continue
    }

    fn wake_check(&self) -> Action {
        let turn_will_deliver = self.memory.is_busy() && self.memory.watched;
        if self.has_reason_for_turn() && !turn_will_deliver {
            Action::Wake
        } else {
            Action::Proceed
        }
    }

    fn is_same_turn(&self) -> bool {
        self.step.turn.is_some() && self.step.turn == self.memory.turn
    }

    fn become_working(&mut self) {
        self.memory.owes_turn = false;
        self.memory.activity = Activity::Working;
        self.memory.turn.clone_from(&self.step.turn);
    }

    fn become_idle(&mut self) {
        self.memory.activity = Activity::Idle;
        self.memory.watched = false;
        self.memory.steered_batch = None;
        self.memory.streak = 0;
    }

    fn interrupted(&mut self) {
        self.become_idle();
        self.memory.epoch += 1;
        if self.memory.looping.take().is_some() {
            self.toast(LOOP_STOPPED.into());
        }
    }

    /// Whether an urgent note waits, and the wake budget still allows a turn for it.
    fn has_urgent_note(&self) -> bool {
        self.memory.has_wakes_left() && self.pending.has_urgent_note()
    }

    fn person_wants_turn(&self) -> bool {
        let iterations_left = self.memory.looping.as_ref().is_some_and(|it| it.iteration < it.max);
        iterations_left || self.pending.guidance.is_some() || self.memory.owes_turn
    }

    fn has_reason_for_turn(&self) -> bool {
        self.person_wants_turn() || self.has_urgent_note()
    }

    /// Builds the text of a turn that taskpost itself starts. Mail that does not fit waits for a
    /// later step.
    fn next_turn(&mut self) {
        if !self.person_wants_turn() {
            self.memory.wakes += 1;
        }
        self.add_notices();
        self.add_steer();
        if self.memory.owes_turn {
            self.add(frame::turn_after_move());
            return self.add_notes();
        }
        if let Some(guidance) = &self.pending.guidance
            && self.add(&frame::guidance(guidance, self.wording.mark))
        {
            self.decision.used.push(Item::Guidance(guidance.written));
        }
        if let Some(mut next) = self.memory.looping.clone().filter(|it| it.iteration < it.max) {
            next.iteration += 1;
            if self.add(&frame::iteration(&next, self.wording.mark)) {
                self.memory.looping = Some(next);
            }
        }
        self.add_notes();
    }

    fn add_notices_and_notes(&mut self) {
        self.add_notices();
        self.add_notes();
    }

    fn add_notices(&mut self) {
        for (topic, text) in &self.pending.notices {
            let text = match topic {
                Topic::Task => &format!("{text} {}", self.wording.interface.task_hint()),
                _ => text,
            };
            if self.add(text) {
                self.decision.used.push(Item::Notice(*topic));
            }
        }
    }

    fn add_steer(&mut self) {
        if let Some(steer) = &self.pending.steer
            && self.add(&frame::steer(steer, self.wording.mark))
        {
            self.use_steer(steer);
        }
    }

    fn use_steer(&mut self, steer: &UserText) {
        self.decision.used.push(Item::Steer);
        self.toast(format!("steer injected: {}", one_line(&steer.text, TOAST_WIDTH)));
    }

    fn add_notes(&mut self) {
        if self.step.room == 0 {
            return;
        }
        let mut delivered = 0;
        for pending_note in &self.pending.notes {
            let remarks = (self.wording.remarks)(pending_note);
            // Stops at the first note that does not fit, so that notes arrive in order.
            if !self.add(&frame::quoted_note(
                pending_note,
                &remarks,
                delivered == 0,
                self.step.room,
                self.wording.interface,
            )) {
                break;
            }
            self.decision.used.push(Item::Note(delivered));
            delivered += 1;
        }
        for note in &self.pending.session_notes {
            if !self.add(&frame::quoted_session_note(note, self.wording.interface)) {
                break;
            }
            self.decision.used.push(Item::SessionNote(note.id.clone()));
            delivered += 1;
        }
        if delivered > 0 {
            self.toast(format!("{} injected", counted(delivered, "note")));
        }
    }

    /// Adds a paragraph to the context if it fits, and returns whether it was added. Unless the
    /// step has no room at all, the first paragraph is added even if it is too long, since it could
    /// otherwise never be delivered.
    fn add(&mut self, paragraph: &str) -> bool {
        const GAP: &str = "\n\n";
        let context = &mut self.decision.context;
        if context.is_empty() && self.step.room > 0 {
            context.push_str(paragraph);
        } else if context.len() + GAP.len() + paragraph.len() <= self.step.room {
            context.extend([GAP, paragraph]);
        } else {
            return false;
        }
        true
    }

    fn toast(&mut self, text: String) {
        self.decision.toast = Some(match self.decision.toast.take() {
            Some(earlier) => format!("{earlier}; {text}"),
            None => format!("taskpost: {text}"),
        });
    }
}
