//! Reading what Claude Code is doing from the file in which it lists a running process.
//!
//! Claude Code 2.1.358 keeps `sessions/<pid>.json` in its own folder, and rewrites it at each
//! change. The format is internal, so a file that is not understood is ignored.

use std::path::PathBuf;

use serde::Deserialize;

use crate::gate::Activity;
use crate::model::ConversationId;
use crate::sessions::Session;
use crate::sessions::files::read_json;
use crate::sys::env;
use crate::sys::process::Process;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    session_id: ConversationId,
    status: String,
    waiting_for: Option<String>,
    /// Whether this is a background job that no terminal shows.
    #[serde(default)]
    unwatched: bool,
}

fn listing_of(session: &Session) -> Option<Listing> {
    let process = session.key.process();
    let path = own_folder(process)?.join(format!("sessions/{}.json", process.pid));
    let listing: Listing = read_json(&path).ok()??;
    // A process in a container can have the same pid as one outside it.
    (session.record.conversation.as_ref() == Some(&listing.session_id)).then_some(listing)
}

pub fn is_unwatched(session: &Session) -> bool {
    listing_of(session).is_some_and(|listing| listing.unwatched)
}

pub fn observe(session: &Session) -> Option<Activity> {
    let listing = listing_of(session)?;
    match (listing.status.as_str(), listing.waiting_for.as_deref()) {
        // The person has opened a menu such as `/model`, which can be done in a turn or outside it.
        ("waiting", Some("dialog open")) => None,
        ("waiting", _) => Some(Activity::AwaitingPermission),
        ("busy", _) => Some(Activity::Working),
        ("idle", _) => Some(Activity::Idle),
        _ => None,
    }
}

/// Claude Code's folder. A sandbox hides the agent's environment, and this process's is used there.
fn own_folder(process: &Process) -> Option<PathBuf> {
    let named_by = |variable: &dyn Fn(&str) -> Option<String>| {
        let usual = || Some(PathBuf::from(variable("HOME")?).join(".claude"));
        variable("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(usual)
    };
    named_by(&|name| process.variable(name)).or_else(|| named_by(&env::text))
}
