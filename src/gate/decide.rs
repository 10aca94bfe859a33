//! What happens at each event, given what waits for the session.

use super::event::{Action, Decision, Event, Origin, Step};
use super::frame;
use super::pending::{Activity, Item, Memory, Peer, Pending, Words};
use crate::report::text::{counted, one_line};

const TOAST_WIDTH: usize = 60;

/// What the gate needs in order to word its text.
pub struct Voice<'a> {
    /// The session's secret, which only a person's words carry.
    pub mark: &'a str,
    /// Remarks to show beside a peer note. Asked only for notes that are about to be delivered.
    pub remarks: &'a dyn Fn(&Peer) -> Vec<String>,
}

/// Decides one step, and updates `memory` to what holds once the decision has been carried out.
pub fn decide(step: &Step, pending: &Pending, memory: &mut Memory, voice: &Voice) -> Decision {
    let mut gate = Gate { step, pending, memory, voice, decision: Decision::default() };
    gate.decision.action = if step.subagent { gate.subagent() } else { gate.main_agent() };
    gate.decision
}

struct Gate<'a> {
    step: &'a Step,
    pending: &'a Pending,
    memory: &'a mut Memory,
    voice: &'a Voice<'a>,
    decision: Decision,
}

impl Gate<'_> {
    /// A subagent is held and stopped like its parent, but is never given anything of its.
    fn subagent(&self) -> Action {
        match &self.step.event {
            Event::BeforeTool { .. } if self.pending.paused => Action::Wait,
            Event::BeforeTool { tool, .. } if self.pending.user_note.is_some() => {
                Action::Refuse(frame::subagent_refusal(tool))
            }
            _ => Action::Proceed,
        }
    }

    fn main_agent(&mut self) -> Action {
        match &self.step.event {
            Event::Prompt(origin) => return self.prompt(*origin),
            Event::BeforeTool { tool, batch } => return self.before_tool(tool, batch.as_ref()),
            Event::TurnEnd { max_streak } => return self.turn_end(*max_streak),
            Event::Bell => return self.bell(),
            Event::Start => {
                // A compaction can come in the middle of a turn.
                if self.memory.activity == Activity::Unknown {
                    self.memory.activity = Activity::Idle;
                }
                self.advise();
            }
            // A background command can finish after its turn, when no request follows.
            Event::AfterTool if self.is_same_turn() && !self.memory.is_busy() => {}
            Event::AfterTool => {
                self.work();
                self.advise();
            }
            Event::BatchEnd => {
                self.work();
                self.memory.held_batch = None;
                self.advise();
            }
            Event::Watching => self.memory.watched = true,
            Event::PermissionWait => self.memory.activity = Activity::AwaitingPermission,
            Event::Interrupt => {
                self.interrupted();
                self.decision.ring = self.has_urgent_note();
            }
            Event::End => {}
        }
        Action::Proceed
    }

    fn prompt(&mut self, origin: Origin) -> Action {
        if origin == Origin::Person {
            self.memory.wakes = 0;
        }
        if self.is_same_turn() && self.memory.is_busy() {
            // It joins a running turn, whose own next step delivers what is pending.
            return if origin == Origin::Wake { Action::CancelWake } else { Action::Proceed };
        }
        if self.memory.is_busy() && self.memory.turn.is_some() && self.step.turn.is_some() {
            // The last turn never ended: the agent kept an interrupt to itself. That is no
            // reason to stop a loop that was started afterwards.
            let unbegun = self.memory.looping.take_if(|it| it.iteration == 0);
            self.interrupted();
            self.memory.looping = unbegun;
        }
        self.rest();
        if origin == Origin::Wake {
            if !self.has_reason_for_turn() {
                return Action::CancelWake;
            }
            self.next_turn();
        } else {
            self.notices();
            self.user_note();
            self.peer_notes();
        }
        self.memory.epoch += 1;
        self.work();
        Action::Proceed
    }

    fn before_tool(&mut self, tool: &str, batch: Option<&String>) -> Action {
        self.work();
        self.memory.streak = 0;
        if self.pending.paused {
            return Action::Wait;
        }
        if let Some(note) = &self.pending.user_note {
            self.notices();
            self.memory.held_batch = batch.cloned();
            self.spend_user_note(note);
            // No step need follow a call that did not run.
            self.peer_notes();
            return Action::Refuse(frame::replaced_call(note, tool, self.voice.mark));
        }
        if batch.is_some() && batch == self.memory.held_batch.as_ref() {
            return Action::Refuse(frame::held_call(tool));
        }
        self.memory.held_batch = None;
        self.advise();
        Action::Proceed
    }

    fn turn_end(&mut self, max_streak: Option<u32>) -> Action {
        self.memory.held_batch = None;
        if let Some(finished) = self.memory.looping.take_if(|it| it.iteration >= it.max) {
            let iterations = counted(finished.max as usize, "iteration");
            self.toast(format!("loop finished after {iterations}"));
        }
        let wanted = self.has_reason_for_turn();
        if !wanted || max_streak.is_some_and(|max| self.memory.streak >= max) {
            self.rest();
            self.decision.ring = wanted;
            return Action::Proceed;
        }
        self.next_turn();
        self.memory.streak += 1;
        self.work();
        Action::Continue
    }

    fn bell(&self) -> Action {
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

    fn work(&mut self) {
        self.memory.activity = Activity::Working;
        self.memory.turn.clone_from(&self.step.turn);
    }

    fn rest(&mut self) {
        self.memory.activity = Activity::Idle;
        self.memory.watched = false;
        self.memory.held_batch = None;
        self.memory.streak = 0;
    }

    fn interrupted(&mut self) {
        self.rest();
        self.memory.epoch += 1;
        if self.memory.looping.take().is_some() {
            self.toast("loop stopped".into());
        }
    }

    fn has_urgent_note(&self) -> bool {
        self.memory.has_wakes_left() && self.pending.peers.iter().any(|peer| peer.urgent)
    }

    fn person_wants_turn(&self) -> bool {
        let iterations_left = self.memory.looping.as_ref().is_some_and(|it| it.iteration < it.max);
        iterations_left || self.pending.guidance.is_some()
    }

    fn has_reason_for_turn(&self) -> bool {
        self.person_wants_turn() || self.has_urgent_note()
    }

    /// Words the turn that taskpost itself starts. Whatever does not fit keeps for a later one.
    fn next_turn(&mut self) {
        if !self.person_wants_turn() {
            self.memory.wakes += 1;
        }
        self.notices();
        self.user_note();
        if let Some(guidance) = &self.pending.guidance
            && self.add(&frame::guidance(guidance, self.voice.mark))
        {
            self.decision.used.push(Item::Guidance(guidance.written));
        }
        if let Some(mut next) = self.memory.looping.clone().filter(|it| it.iteration < it.max) {
            next.iteration += 1;
            if self.add(&frame::iteration(&next, self.voice.mark)) {
                self.memory.looping = Some(next);
            }
        }
        self.peer_notes();
    }

    fn advise(&mut self) {
        self.notices();
        self.peer_notes();
    }

    fn notices(&mut self) {
        for (topic, text) in &self.pending.notices {
            if self.add(text) {
                self.decision.used.push(Item::Notice(*topic));
            }
        }
    }

    fn user_note(&mut self) {
        if let Some(note) = &self.pending.user_note
            && self.add(&frame::user_note(note, self.voice.mark))
        {
            self.spend_user_note(note);
        }
    }

    fn spend_user_note(&mut self, note: &Words) {
        self.decision.used.push(Item::UserNote);
        self.toast(format!("note injected: {}", one_line(&note.text, TOAST_WIDTH)));
    }

    fn peer_notes(&mut self) {
        if self.step.room == 0 {
            return;
        }
        let mut delivered = 0;
        for peer in &self.pending.peers {
            let remarks = (self.voice.remarks)(peer);
            // Stopping at the first that does not fit keeps them in order.
            if !self.add(&frame::peer_note(peer, &remarks, delivered == 0, self.step.room)) {
                break;
            }
            self.decision.used.push(Item::Peer(delivered));
            delivered += 1;
        }
        if delivered > 0 {
            self.toast(format!("{} injected", counted(delivered, "peer note")));
        }
    }

    /// Adds a paragraph to the context if there is room. The first always goes, or it never would.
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
