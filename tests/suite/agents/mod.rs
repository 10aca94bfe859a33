//! One set of cases, run against each real agent. A line of the table below is a "yes" in the
//! table of `docs/agents.md`.
//!
//! Every test that starts a real agent is in this module, which `scripts/test --quick` leaves out.

mod cases;
mod claude_code;
mod codex;
mod gemini;
mod moves;
mod opencode;
mod opencode_server;
mod pi;
mod plugins;
mod rig;
mod sandboxed;
mod states;

use serde_json::Value;

use crate::rig::{Agent, Kind, Launch, Place, Reply, Repo, Step, World, bin_dir};

macro_rules! suite {
    ($agent:ident, $kind:expr, [$($case:ident),* $(,)?] $(, plugins [$($further:ident),* $(,)?])?) => {
        mod $agent {
            $(#[test]
            fn $case() {
                super::cases::$case($kind);
            })*
            $($(#[test]
            fn $further() {
                super::plugins::$further($kind);
            })*)?
        }
    };
}

suite!(
    claude_code_can,
    crate::rig::Kind::ClaudeCode,
    [
        take_notes,
        keep_a_note_through_an_interrupt,
        take_a_steer_in_place_of_a_batch,
        take_a_typed_note,
        keep_notes_from_subagents,
        pause,
        loop_with_guidance,
        take_typed_text_as_guidance,
        stop_a_loop_at_an_interrupt,
        be_woken,
        be_woken_at_the_instant_a_turn_ends,
        leave_a_permission_prompt_alone,
        not_steer_itself,
        use_the_mcp_server,
        follow_the_hints,
        work_without_taskpost,
    ]
);

suite!(
    codex_can,
    crate::rig::Kind::Codex,
    [
        take_notes,
        keep_a_note_through_an_interrupt,
        take_a_steer_in_place_of_a_batch,
        take_a_typed_note,
        keep_notes_from_subagents,
        pause,
        loop_with_guidance,
        stop_a_loop_at_an_interrupt,
        be_woken,
        be_woken_at_the_instant_a_turn_ends,
        leave_a_permission_prompt_alone,
        not_steer_itself,
        use_the_mcp_server,
        follow_the_hints,
        work_without_taskpost,
    ]
);

suite!(
    opencode_can,
    crate::rig::Kind::OpenCode,
    [
        take_notes,
        take_a_steer_in_place_of_a_batch,
        take_a_typed_note,
        keep_notes_from_subagents,
        pause,
        loop_with_guidance,
        take_typed_text_as_guidance,
        stop_a_loop_at_an_interrupt,
        be_woken,
        be_woken_at_the_instant_a_turn_ends,
        leave_a_permission_prompt_alone,
        not_steer_itself,
        use_the_mcp_server,
        follow_the_hints,
        work_without_taskpost,
    ],
    plugins [
        keep_a_note_through_an_interrupted_pause,
        keep_a_note_through_a_failed_tool,
        keep_its_briefing_through_an_interrupted_reply,
        be_briefed_in_a_new_conversation,
        be_briefed_after_a_compaction,
        use_the_mcp_server_without_a_prompt,
        find_the_skill_unless_the_project_has_its_own,
        keep_notes_from_a_nested_agent,
        loop_through_turns_with_tool_calls,
        take_typed_commands,
        take_an_urgent_note_but_no_guidance_after_an_interrupt,
        hear_the_bell_whenever_it_rings,
        call_tools_without_starting_a_hook,
    ]
);

suite!(
    gemini_can,
    crate::rig::Kind::Gemini,
    [
        take_notes,
        take_a_steer_in_place_of_a_batch,
        keep_notes_from_subagents,
        pause,
        loop_with_guidance,
        stop_a_loop_at_an_interrupt,
        leave_a_permission_prompt_alone,
        not_steer_itself,
        use_the_mcp_server,
        follow_the_hints,
        work_without_taskpost,
    ],
    plugins [
        keep_a_note_through_an_interrupted_pause,
        keep_a_note_through_a_failed_tool,
        keep_its_briefing_through_an_interrupted_reply,
        be_briefed_in_a_new_conversation,
        use_the_mcp_server_without_a_prompt,
        find_the_skill_unless_the_project_has_its_own,
        keep_notes_from_a_nested_agent,
        loop_through_turns_with_tool_calls,
    ]
);

suite!(
    pi_can,
    crate::rig::Kind::Pi,
    [
        take_notes,
        take_a_steer_in_place_of_a_batch,
        take_a_typed_note,
        pause,
        loop_with_guidance,
        take_typed_text_as_guidance,
        stop_a_loop_at_an_interrupt,
        be_woken,
        be_woken_at_the_instant_a_turn_ends,
        not_steer_itself,
        use_the_mcp_server,
        follow_the_hints,
        work_without_taskpost,
    ],
    plugins [
        keep_a_note_through_an_interrupted_pause,
        keep_a_note_through_a_failed_tool,
        keep_its_briefing_through_an_interrupted_reply,
        be_briefed_in_a_new_conversation,
        be_briefed_after_a_compaction,
        use_the_mcp_server_without_a_prompt,
        find_the_skill_unless_the_project_has_its_own,
        keep_notes_from_a_nested_agent,
        loop_through_turns_with_tool_calls,
        take_typed_commands,
        take_an_urgent_note_but_no_guidance_after_an_interrupt,
        hear_the_bell_whenever_it_rings,
        call_tools_without_starting_a_hook,
    ]
);

fn shop() -> Repo {
    World::new().repo("shop").task("1", "cart").task("2", "checkout").branch_layout()
}

/// An agent that holds task 1 in a repository that also has a task 2.
pub struct Scene {
    pub repo: Repo,
    pub agent: Agent,
}

impl Scene {
    pub fn start(kind: Kind) -> Self {
        Self::start_with(kind, |launch| launch)
    }

    pub fn start_with(kind: Kind, adjust: impl FnOnce(Launch) -> Launch) -> Self {
        let repo = shop();
        repo.taskpost(&["install", kind.name()]).ok();
        let agent = adjust(kind.at(repo.here().env("TASKPOST_TASK", "1"))).start();
        Self { repo, agent }
    }

    /// Puts a script in front of the hook program, which counts for [`Scene::hook_runs`].
    pub fn start_counting_hooks(kind: Kind, adjust: impl FnOnce(Launch) -> Launch) -> Self {
        let repo = shop();
        let real = bin_dir().join("taskpost-hook");
        let script = format!("echo >>\"$HOME/runs\"; exec '{}' \"$@\"", real.display());
        // `taskpost install` registers the hook program that is in its own folder.
        let taskpost = repo.world().program("taskpost-hook", &script).with_file_name("taskpost");
        repo.cmd("cp", &[]).arg(bin_dir().join("taskpost")).arg(&taskpost).ok();
        repo.cmd(taskpost, &["install", kind.name()]).ok();
        let agent = adjust(kind.at(repo.here().env("TASKPOST_TASK", "1"))).start();
        Self { repo, agent }
    }

    /// How many hooks the agent has started.
    pub fn hook_runs(&self) -> usize {
        self.repo.world().read("runs").len()
    }

    /// Starts a turn, and returns during its first tool call. The model then says `replies`.
    pub fn get_busy(&self, replies: impl IntoIterator<Item = Reply>) -> Step {
        let step = Step::new(&self.repo);
        self.agent.model.script([Reply::shell(step.command())].into_iter().chain(replies));
        self.agent.submit("get to work");
        self.agent.wait_for("its tool call to start", || step.has_started().then_some(()));
        step
    }

    /// Has it take one turn, since some agents run no hook before their first.
    pub fn get_idle(&self) {
        self.agent.submit("say hello");
        self.agent.request_with("say hello");
        self.wait_idle();
    }

    pub fn status(&self) -> Value {
        self.repo.taskpost(&["status", "--json"]).ok().json()["agents"][0].clone()
    }

    pub fn wait_status(&self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        self.agent.wait_for(&format!("{key} to be {value}"), || {
            (self.status()[key] == value).then_some(())
        });
    }

    /// For an agent that makes itself known before its first prompt.
    pub fn wait_known(&self) {
        self.agent.wait_for("its first hook", || self.status()["task"].is_object().then_some(()));
    }

    pub fn wait_idle(&self) {
        self.wait_status("activity", "idle");
    }

    pub fn wait_file(&self, name: &str) {
        self.agent.wait_for(&format!("the file {name}"), || self.repo.has(name).then_some(()));
    }

    /// Waits until `count` tool calls are paused, and checks that none has made one of `files`.
    #[track_caller]
    pub fn wait_paused(&self, count: usize, files: &[&str]) {
        self.agent.wait_for(&format!("{count} paused tool calls"), || {
            let paused = self.repo.world().paused_calls();
            for file in files {
                assert!(!self.repo.has(file), "the call that makes `{file}` ran during a pause");
            }
            (paused >= count).then_some(())
        });
    }

    /// Stops the running turn as the person, and waits until it has stopped.
    #[track_caller]
    pub fn interrupt(&self) {
        self.agent.interrupt();
        self.agent.wait_interrupted();
        // Gemini CLI runs no hook at an interrupt, so taskpost learns of it at the next prompt.
        if self.agent.kind != Kind::Gemini {
            self.wait_idle();
        }
    }

    /// Proves that the agent stopped after `count` requests: a new prompt makes the very next
    /// request, and that one is still the last when its turn has ended.
    #[track_caller]
    pub fn assert_stopped_after(&self, count: usize) {
        const PROMPT: &str = "something else";
        self.agent.submit(PROMPT);
        assert_eq!(self.agent.request_with(PROMPT).index, count, "requests before the prompt");
        self.wait_idle();
        assert_eq!(self.agent.model.requests().len(), count + 1, "requests in all");
    }

    /// Sends a note from task 2, which must be queued, and gives its id.
    pub fn send(&self, flags: &[&str], text: &str) -> String {
        let sent =
            self.repo.taskpost(&["send", "1", "--from", "2", "--text", text]).args(flags).ok();
        sent.field("LIVE_QUEUED", 1)
    }

    pub fn state_of(&self, id: &str) -> Value {
        self.repo.taskpost(&["trace", id, "--json"]).ok().json()["state"].take()
    }

    /// The mark that the first request announced.
    pub fn mark(&self) -> String {
        let request = self.agent.request(0);
        let (_, rest) =
            request.text().split_once("session mark\" and ").expect("the channel was announced");
        rest[..8].into()
    }
}
