//! Inside the real agents, with a scripted model that answers at once.

use std::time::{Duration, Instant};

use crate::measure::{Job, Operation, interleave};
use crate::rig::{Agent, Cue, Kind, Place, Reply, Repo, World};
use crate::table::{Table, Target};

const ROUNDS: usize = 40;

/// An agent reports the end of its turn a little before it rests.
const SETTLE: Duration = Duration::from_millis(700);

pub fn each_agent(table: &mut Table) {
    for kind in Kind::ALL {
        let name = kind.name();
        let (repo, agent) = start(kind, true);
        {
            let (_repo, bare) = start(kind, false);
            let [with, without] = interleave(ROUNDS, [tool_call(&agent), tool_call(&bare)]);
            assert!(agent.model.saw("you hold task t1") && !bare.model.saw("you hold task"));
            let what = format!("a tool call in {name}, from reply to next request");
            table.compare(&what, &with, ("no taskpost", &without), Target::None);
        }
        // Gemini CLI cannot be woken.
        if kind != Kind::Gemini {
            let [woken] = interleave(ROUNDS / 2, [wake(&repo, &agent)]);
            table.alone(&format!("`send --urgent` until idle {name} asks its model"), &woken);
        }
    }
}

fn start(kind: Kind, installed: bool) -> (Repo, Agent) {
    let repo = World::new().repo("shop").task("1", "Cart").branch_layout();
    if installed {
        repo.taskpost(&["install", kind.name()]).ok();
    }
    let agent = kind.at(repo.here().env("TASKPOST_TASK", "1")).start();
    (repo, agent)
}

/// A reply that the model holds back while the other agent is timed. Dropping it lets it go.
struct Delayed(Cue);

impl Drop for Delayed {
    fn drop(&mut self) {
        self.0.give();
    }
}

fn tool_call(agent: &Agent) -> Operation<'_> {
    let hold = move |call: usize| {
        let cue = Cue::new();
        agent.model.script([Reply::after(&cue).and_shell(format!("expr 7000000 + {call}"))]);
        Delayed(cue)
    };
    let (mut call, mut held) = (0, hold(0));
    agent.submit("count");
    agent.request(0);
    Box::new(move || {
        let (next, start) = (hold(call + 1), Instant::now());
        drop(std::mem::replace(&mut held, next));
        let request = agent.request(call + 1);
        assert!(request.has(&(7_000_000 + call).to_string()), "the call did not run");
        call += 1;
        request.received - start
    })
}

fn wake<'a>(repo: &'a Repo, agent: &'a Agent) -> Operation<'a> {
    let wait_idle = || {
        agent.wait_for("it to be idle", || {
            let status = repo.taskpost(&["status", "--json"]).ok().json();
            (status["agents"][0]["activity"] == "idle").then_some(())
        });
    };
    let mut round = 0;
    Box::new(move || {
        round += 1;
        // Peers get only a few wakes until a person speaks again.
        wait_idle();
        let prompt = format!("rest now, round{round}.");
        agent.submit(&prompt);
        agent.request_with(&prompt);
        wait_idle();
        std::thread::sleep(SETTLE);

        let text = format!("main is broken, round{round}.");
        let mut send = Job::new(repo.taskpost(&["send", "1", "--urgent", &text]));
        let start = Instant::now();
        send.prints(1, "LIVE_QUEUED:");
        agent.request_with(&text).received - start
    })
}
