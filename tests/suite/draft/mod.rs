//! `draft`, `history` and `revert`, against a scripted model on loopback.

mod choice;
mod context;
mod failures;
mod keeping;
mod routes;
mod versions;

use crate::rig::*;

/// The wire formats in which every route and every failure is played.
const APIS: [Api; 2] = [Api::OpenAiChat, Api::AnthropicMessages];

const CART: &str = "aitasks/t1_add_a_cart.md";
const TYPES: &str = "aitasks/metadata/task_types.txt";
const REPLY: &str = "TITLE: feature-shopping-basket\n---\n# Basket\n\nHold items.\n";

/// A repository, and the only model that its drafts can reach.
struct Drafter {
    repo: Repo,
    model: Model,
    api: Api,
}

fn shop() -> RepoBuilder {
    World::new().repo("shop").task("1", "Add a cart").file(TYPES, "bug\nfeature\n")
}

impl Drafter {
    fn new() -> Self {
        Self::at(shop().branch_layout())
    }

    fn at(repo: Repo) -> Self {
        Self { repo, model: Model::start(), api: Api::OpenAiChat }
    }

    fn speaking(self, api: Api) -> Self {
        Self { api, ..self }
    }

    fn draft(&self, args: &[&str]) -> Cmd {
        let model = match self.api {
            Api::OpenAiChat => "scripted",
            Api::AnthropicMessages => "anthropic::scripted",
            Api::OpenAiResponses => "openai_resp::scripted",
            Api::Gemini => "gemini::scripted",
        };
        let command = self.repo.taskpost(&["draft"]).args(args);
        command.env("TASKPOST_MODEL", model).env("TASKPOST_BASE_URL", self.model.url())
    }

    /// Drafts a task with a model that gives this reply at once.
    #[track_caller]
    fn drafted(&self, task: &str, reply: &str) -> Ran {
        self.model.script([Reply::text(reply)]);
        self.draft(&[task, "improve it"]).ok()
    }

    /// Starts a draft of task 1, and returns while the model is in the middle of [`REPLY`].
    fn halfway(&self) -> (Running, Cue) {
        let (cue, (first, rest)) = (Cue::new(), REPLY.split_at(REPLY.find("Hold").unwrap()));
        self.model.script([Reply::text(first).and_wait(&cue).and_text(rest)]);
        let running = self.draft(&["1", "improve it"]).spawn();
        wait_until("the first half", || running.stdout() == first || !running.is_running());
        (running, cue)
    }

    fn head(&self) -> String {
        self.repo.data().git(&["rev-parse", "HEAD"])
    }

    #[track_caller]
    fn assert_committed(&self) {
        assert_eq!(self.repo.data().git(&["status", "--porcelain"]), "");
    }

    /// Checks that `act` leaves the task data and its history as they were.
    #[track_caller]
    fn changes_nothing(&self, act: impl FnOnce() -> Ran) -> Ran {
        let head = self.head();
        let ran = act();
        assert_eq!(self.head(), head, "{ran}");
        self.assert_committed();
        ran
    }
}
