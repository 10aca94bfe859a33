//! Random hand-overs and moves, checked against a model in which mail stays at its address.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;

const TASKS: [&str; 2] = ["1", "3"];
const SESSIONS: usize = 2;

/// The numbers are indices of tasks and of sessions.
#[derive(Clone, Debug)]
enum Move {
    SteerTask(usize),
    GuideTask(usize),
    GuideSession(usize),
    Claim { session: usize, task: usize },
    Release(usize),
    Force(usize),
    ToAnotherProcess(usize),
    KillAndResume(usize),
    Turn(usize),
}

fn any_move() -> impl Strategy<Value = Move> {
    let (task, session) = (0..TASKS.len(), 0..SESSIONS);
    prop_oneof![
        2 => task.clone().prop_map(Move::SteerTask),
        2 => task.clone().prop_map(Move::GuideTask),
        1 => session.clone().prop_map(Move::GuideSession),
        3 => (session.clone(), task.clone()).prop_map(|(session, task)| Move::Claim { session, task }),
        1 => task.clone().prop_map(Move::Release),
        1 => task.prop_map(Move::Force),
        2 => session.clone().prop_map(Move::ToAnotherProcess),
        1 => session.clone().prop_map(Move::KillAndResume),
        2 => session.prop_map(Move::Turn),
    ]
}

#[derive(Default)]
struct Task {
    holder: Option<usize>,
    steer: Option<String>,
    guidance: Vec<String>,
}

struct Conversation {
    agent: StandIn,
    name: String,
    guidance: Vec<String>,
}

struct Model {
    repo: Repo,
    tasks: [Task; TASKS.len()],
    sessions: Vec<Conversation>,
    /// Every text written so far.
    texts: Vec<String>,
}

impl Model {
    fn new() -> Self {
        let repo = shop();
        let start = |_| {
            let agent = StandIn::start(&repo);
            context(&agent, "SessionStart");
            Conversation { name: claude_name(&agent), agent, guidance: Vec::new() }
        };
        let sessions = (0..SESSIONS).map(start).collect();
        Self { repo, tasks: Default::default(), sessions, texts: Vec::new() }
    }

    fn write(&mut self, command: &str, address: &str) -> String {
        let text = format!("text-{}.", self.texts.len());
        self.repo.taskpost(&[command, address, &text]).ok();
        self.texts.push(text.clone());
        text
    }

    fn apply(&mut self, next: &Move) {
        match *next {
            Move::SteerTask(task) => {
                self.tasks[task].steer = Some(self.write("steer", TASKS[task]))
            }
            Move::GuideTask(task) => {
                let text = self.write("guide", TASKS[task]);
                self.tasks[task].guidance.push(text);
            }
            Move::GuideSession(session) => {
                let text = self.write("guide", &self.sessions[session].name.clone());
                self.sessions[session].guidance.push(text);
            }
            Move::Claim { session, task } => self.claim(session, task),
            Move::Release(task) => {
                let was_held = self.tasks[task].holder.take().is_some();
                self.repo.taskpost(&["release", TASKS[task]]).run().exits(i32::from(!was_held));
            }
            Move::Force(task) => {
                // The claim binds the worktree, so it is released before a session starts there.
                self.repo.taskpost(&["claim", TASKS[task], "--force"]).ok();
                self.repo.taskpost(&["release", TASKS[task]]).ok();
                self.tasks[task].holder = None;
            }
            Move::ToAnotherProcess(session) => {
                let agent = &mut self.sessions[session].agent;
                *agent = job(&self.repo, Some(agent)).0;
            }
            Move::KillAndResume(session) => {
                let Conversation { agent, name, guidance } = &mut self.sessions[session];
                // Nobody knows yet that it will be resumed, so its task takes over its mail.
                if let Some(task) = self.tasks.iter_mut().find(|it| it.holder == Some(session)) {
                    task.guidance.append(guidance);
                }
                let conversation = agent.session_id();
                agent.kill();
                *agent = StandIn::start(&self.repo);
                agent.set_session_id(&conversation);
                agent.claude("SessionStart", json!({"source": "resume"})).ok();
                *name = claude_name(agent);
            }
            Move::Turn(session) => self.turn(session),
        }
    }

    fn claim(&mut self, session: usize, task: usize) {
        let is_free = self.tasks[task].holder.is_none_or(|holder| holder == session);
        let claim = format!("taskpost claim {}", TASKS[task]);
        self.sessions[session].agent.claude_tool(&claim).run().exits(i32::from(!is_free));
        if is_free {
            self.tasks.iter_mut().for_each(|it| _ = it.holder.take_if(|holder| *holder == session));
            self.tasks[task].holder = Some(session);
        }
    }

    /// Runs a turn to its end. It must bring all the mail of the session and of its task, once.
    fn turn(&mut self, session: usize) {
        let mut expected = std::mem::take(&mut self.sessions[session].guidance);
        if let Some(task) = self.tasks.iter_mut().find(|task| task.holder == Some(session)) {
            expected.extend(task.steer.take().into_iter().chain(task.guidance.drain(..)));
        }
        let hook = |event| self.sessions[session].agent.claude(event, json!({})).ok().stdout;
        let mut told = hook("UserPromptSubmit");
        for _ in 0..=expected.len() {
            told += &(hook("PreToolUse") + &hook("Stop"));
        }
        for text in &self.texts {
            // A toast repeats a steer, so only the text inside a frame is counted.
            let count = told.matches(&format!("]\\n{text}")).count();
            assert_eq!(count, usize::from(expected.contains(text)), "{text} in {told}");
        }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 8,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    })]

    #[test]
    fn mail_reaches_whoever_is_at_its_address_once(moves in proptest::collection::vec(any_move(), 20..40)) {
        let mut model = Model::new();
        moves.iter().for_each(|next| model.apply(next));
        (0..SESSIONS).for_each(|session| model.turn(session));
        for task in 0..TASKS.len() {
            for next in [Move::Force(task), Move::Claim { session: 0, task }, Move::Turn(0)] {
                model.apply(&next);
            }
        }
    }
}
