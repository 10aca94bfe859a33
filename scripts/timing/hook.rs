//! The hook that `install` registers with Claude Code.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::hcom::Hcom;
use crate::measure::{Job, Operation, interleave};
use crate::rig::{Cmd, Place, Repo, Spot, StandIn, World, bin_dir};
use crate::table::{Table, Target};
use crate::{TEXT, given, query};

const BEFORE: &str = "PreToolUse";
/// taskpost hears of a batch of calls once, where hcom hears of each call.
const AFTER: &str = "PostToolBatch";
const RESULT: &str = "Cargo.toml\nsrc";

/// A payload with every field that Claude Code sends.
pub fn payload(agent: &StandIn, event: &str, result: &str) -> Value {
    let mut call = json!({
        "tool_name": "Bash",
        "tool_input": {"command": "ls", "description": "List files"},
        "tool_use_id": "toolu_0001",
    });
    match event {
        AFTER => {
            call["tool_response"] = result.into();
            call = json!({"tool_calls": [call]});
        }
        "PostToolUse" => {
            call["tool_response"] =
                json!({"stdout": result, "stderr": "", "interrupted": false, "isImage": false});
            call["duration_ms"] = 26.into();
        }
        _ => {}
    }
    call["permission_mode"] = "default".into();
    call["effort"] = json!({"level": "medium"});
    call["model"] = "claude-opus-5-6".into();
    call["context_window"] = json!({"context_window_size": 1_000_000});
    agent.claude_payload(event, call)
}

/// One build, installed for a session that holds task 1.
struct Installed {
    repo: Repo,
    programs: PathBuf,
    agent: StandIn,
    /// As registered in the settings.
    hook: Vec<String>,
}

impl Installed {
    fn new(programs: &Path) -> Self {
        Self::in_repo(programs, World::new().repo("shop").task("1", "Cart").branch_layout())
    }

    fn in_repo(programs: &Path, repo: Repo) -> Self {
        repo.cmd(programs.join("taskpost"), &["install", "claude-code"]).ok();
        let settings = repo.world().read(".claude/settings.json");
        let settings: Value = serde_json::from_str(&settings).unwrap();
        let entry = &settings["hooks"][BEFORE][0]["hooks"][0];
        let words = [&entry["command"]].into_iter().chain(entry["args"].as_array().unwrap());
        let hook = words.map(|word| word.as_str().unwrap().into()).collect();
        let this = Self { agent: StandIn::start(&repo), repo, programs: programs.into(), hook };
        let start = this.agent.claude_payload("SessionStart", Value::Null);
        Job::fed(this.hook_command(), start).prints(1, "you hold task t1");
        this
    }

    fn in_session(&self) -> Spot {
        (self.repo.here().env("TASKPOST_TASK", "1").env("CLAUDE_PROJECT_DIR", self.repo.dir()))
            .env("CLAUDECODE", "1")
            .env("AI_AGENT", "claude-code_harness")
            .env("CLAUDE_PID", self.agent.pid().to_string())
    }

    fn hook_command(&self) -> Cmd {
        self.hook[1..].iter().fold(self.in_session().cmd(&self.hook[0], &[]), Cmd::arg)
    }

    fn hook(&self, event: &str, result: &str) -> Job {
        Job::fed(self.hook_command(), payload(&self.agent, event, result))
    }

    fn taskpost(&self, args: &[&str]) -> Job {
        Job::new(self.repo.cmd(self.programs.join("taskpost"), args))
    }

    fn idle(&self, event: &str, result: &str) -> Operation<'_> {
        silent(self.hook(event, result))
    }

    fn with_note(&self, text: &str, told: &'static str) -> Operation<'_> {
        let (mut send, mut hook) = (self.taskpost(&["send", "1", text]), self.hook(AFTER, RESULT));
        Box::new(move || {
            send.prints(1, "LIVE_QUEUED:");
            hook.prints(1, told)
        })
    }

    fn steered(&self) -> Operation<'_> {
        let (mut steer, mut hook) = (self.taskpost(&["steer", "1", TEXT]), self.hook(BEFORE, ""));
        let (mut batch_end, framed) = (self.hook(AFTER, RESULT), format!("[USER NOTE]\\n{TEXT}"));
        Box::new(move || {
            let took = steer.prints(1, "STEER_QUEUED:") + hook.prints(1, &framed);
            batch_end.is_silent();
            took
        })
    }

    fn resident_megabytes(&self) -> f64 {
        let time = self.in_session().cmd("/usr/bin/time", &["-f", "%M"]);
        let time = self.hook.iter().fold(time, Cmd::arg);
        let time = time.stdin(payload(&self.agent, BEFORE, "").to_string());
        let kibibytes = |_| time.clone().ok().out_is("").stderr.trim().parse::<u32>().unwrap();
        f64::from((0..20).map(kibibytes).max().unwrap()) * 1024.0 / 1e6
    }
}

fn silent(mut job: Job) -> Operation<'static> {
    Box::new(move || job.is_silent())
}

/// Sends and delivers; `count` picks from the two times.
fn through_hcom(hcom: &Hcom, count: fn(Duration, Duration) -> Duration) -> Operation<'static> {
    let (mut send, mut hook) = (hcom.send(), hcom.after_tool(RESULT));
    // Once for the model, and once for the person.
    Box::new(move || count(send.run().0, hook.prints(2, TEXT)))
}

pub fn against_hcom(table: &mut Table) {
    let [plain, archive] = [bin_dir(), given("BENCH_ARCHIVE_DIR")].map(|it| Installed::new(&it));
    let hcom = Hcom::start(plain.repo.world());
    let mut rows = |what: &str, rounds, operations, targets: [Target; 2]| {
        let [theirs, ours @ ..] = interleave::<3>(rounds, operations);
        for ((build, ours), target) in ["installed", "archive"].iter().zip(ours).zip(targets) {
            table.compare(&format!("{what}, {build}"), &ours, ("hcom", &theirs), target);
        }
    };
    let idle = |theirs: Job, event, result| {
        [silent(theirs), plain.idle(event, result), archive.idle(event, result)]
    };
    let targets = [3.0, 4.0].map(Target::TimesFaster);
    rows("idle hook before a tool", 500, idle(hcom.before_tool(), BEFORE, ""), targets);
    rows("idle hook after a tool", 500, idle(hcom.after_tool(RESULT), AFTER, RESULT), targets);

    let theirs = through_hcom(&hcom, |_, hook| hook);
    let operations = [theirs, plain.with_note(TEXT, TEXT), archive.with_note(TEXT, TEXT)];
    rows("hook with a note", 200, operations, [Target::TimesFaster(3.0); 2]);

    let operations = [through_hcom(&hcom, |a, b| a + b), plain.steered(), archive.steered()];
    rows("`steer` and its hook", 200, operations, [Target::TimesFaster(2.0); 2]);

    let [one, other] = [&plain, &archive].map(|build| {
        build.repo.write("src/main.txt", "more\ncode\n");
        build.with_note("look at src/main.txt:1", "line 1 is now 2")
    });
    let operations = [through_hcom(&hcom, |_, hook| hook), one, other];
    rows("hook with a note whose cited line moved", 100, operations, [Target::None; 2]);

    let log = "test parse::quoted_\"words\" ... ok, in 0.01 s\n";
    let large = log.repeat(5_000_000 / log.len());
    let operations = idle(hcom.after_tool(&large), AFTER, &large);
    rows("idle hook after a 5 MB result", 100, operations, [Target::None; 2]);

    table.memory("idle hook, most resident, installed", plain.resident_megabytes(), 4.0);
    table.memory("idle hook, most resident, archive", archive.resident_megabytes(), 4.0);
    let [floor] = interleave(500, [silent(Job::new(plain.repo.cmd("/bin/true", &[])))]);
    table.alone("`/bin/true`, for scale", &floor);
}

pub fn in_a_crowd(table: &mut Table) {
    const SESSIONS: usize = 200;
    const NOTES_EACH: usize = 250;
    let repo = query::backlog(SESSIONS, NOTES_EACH);
    // Each session is really handed its task's notes, so local state has their traces too.
    let drain = |hook: &mut dyn FnMut() -> String| {
        let replies = std::iter::repeat_with(hook).take_while(|reply| !reply.is_empty());
        replies.map(|reply| reply.matches(TEXT).count()).sum::<usize>()
    };
    let _others: Vec<_> = (2..=SESSIONS)
        .map(|task| {
            let agent = StandIn::start(&repo);
            let pid = agent.pid().to_string();
            let hook = repo.cmd("taskpost-hook", &["generic", "prompt", "--pid", &pid]);
            let hook = hook.env("TASKPOST_TASK", task.to_string());
            assert_eq!(drain(&mut || hook.clone().ok().stdout), NOTES_EACH);
            agent
        })
        .collect();
    let (crowded, empty) = (Installed::in_repo(&bin_dir(), repo), Installed::new(&bin_dir()));
    assert!(drain(&mut || crowded.hook(AFTER, RESULT).run().1) > 0);

    let [crowded, empty] = interleave(1000, [crowded.idle(BEFORE, ""), empty.idle(BEFORE, "")]);
    let what = "idle hook with 200 sessions and 50,000 past notes";
    table.compare(what, &crowded, ("one session", &empty), Target::AtMost(1.1));
}
