//! Prints the README's picture: the real board, over a scratch repository. Its agents are
//! stand-ins that call the real hooks.

#[path = "../../tests/rig/mod.rs"]
mod rig;

use anstyle::RgbColor;
use anstyle_svg::{Palette, Term};
use rig::{Place, Repo, StandIn, World};
use serde_json::json;

const SIZE: [&str; 4] = ["-x", "112", "-y", "28"];

const BACKGROUND: RgbColor = RgbColor(0x1b, 0x1e, 0x26);
const FOREGROUND: RgbColor = RgbColor(0xd8, 0xdd, 0xe8);
const COLOURS: [u32; 8] =
    [0x1b1e26, 0xf07a85, 0x9bd47f, 0xefc76e, 0x74aef5, 0xcf9af0, 0x62cbdc, 0xd8dde8];

const DISCOUNTS: &str = "\
A customer can enter one code at checkout.

## Rules
- A code takes off a percentage or a fixed amount.
- A total never goes below zero.
- Expired codes are refused, with the date.

## Done when
The checkout tests cover both kinds.";

const PRICES: &str = "\
pub struct Price(i64);

pub fn total(items: &[Price]) -> Price {
    Price(items.iter().map(|price| price.0).sum())
}
";

fn main() {
    let repo = World::new().repo("shop").code_only();
    repo.write("src/price.rs", PRICES);
    repo.taskpost(&["init"]).ok();
    repo.sh("git add -A; git commit -qm prices").ok();
    repo.taskpost(&["new", "Add discount codes", "--text", DISCOUNTS]).ok();
    for title in ["Store prices in cents", "Redesign the checkout page", "Export orders as CSV"] {
        repo.taskpost(&["new", title]).ok();
    }
    repo.taskpost(&["new", "Retry failed payments"]).ok();
    let _agents = play(&repo);

    let tmux = repo.world().tmux();
    let board = tmux.open_with(&[&["new-session"], &SIZE[..]].concat(), repo.taskpost(&["board"]));
    board.wait_until("all of it", |screen| screen.contains("stale") && screen.contains("waiting"));
    let screen = tmux.run(&["capture-pane", "-epN", "-t", board.id()]);
    // Not every viewer applies `opacity` to a part of a text, and 0.4 is hard to read.
    print!("{}", terminal().render_svg(&screen).replace("opacity: 0.4", "fill-opacity: 0.6"));
}

/// Three agents at work, and what they tell each other.
fn play(repo: &Repo) -> [StandIn; 3] {
    let agents = [("1", "discounts"), ("2", "cents"), ("3", "checkout")].map(|(task, name)| {
        let agent = StandIn::in_pane(&repo.world().tmux(), repo.here().env("TASKPOST_TASK", task));
        agent.pane().tmux().run(&["rename-session", "-t", agent.pane().id(), name]);
        agent
    });
    let [discounts, cents, checkout] = &agents;
    let plugin = |agent: &StandIn, name, event: &str| {
        agent.taskpost(&["hook", name]).stdin(json!({ "event": event }).to_string()).ok();
    };
    for (hook, event) in [("SessionStart", "start"), ("UserPromptSubmit", "prompt")] {
        discounts.claude(hook, json!({})).ok();
        plugin(cents, "opencode", event);
        plugin(checkout, "pi", event);
    }
    let send = |agent: &StandIn, words: &[&str]| {
        agent.taskpost(&["send"]).args(words).ok().field("NOTE_APPENDED", 0)
    };

    let first =
        send(cents, &["1", "Prices are whole cents now. Take discounts off in src/price.rs:4."]);
    let question = send(discounts, &["--reply-to", &first, "Which way do half cents round?"]);
    plugin(cents, "opencode", "after-tool");
    cents.taskpost(&["ack", "--all"]).ok();
    discounts.claude("PostToolBatch", json!({})).ok();

    repo.write("src/price.rs", format!("use crate::tax;\n\n/// In whole cents.\n{PRICES}"));
    repo.git(&["commit", "-qam", "tax"]);
    send(cents, &["--reply-to", &question, "Down, in the customer's favour."]);
    send(cents, &["3", "Show totals with format_cents()."]);

    plugin(cents, "opencode", "turn-end");
    plugin(checkout, "pi", "permission-asked");
    repo.taskpost(&["steer", "1", "don't modify the schema"]).ok();
    agents
}

fn terminal() -> Term {
    let colour = |at: usize| {
        let [_, red, green, blue] = COLOURS[at % COLOURS.len()].to_be_bytes();
        RgbColor(red, green, blue)
    };
    let term = Term::new().palette(Palette(std::array::from_fn(colour)));
    term.fg_color(FOREGROUND.into()).bg_color(BACKGROUND.into())
}
