//! Checks each agent's set-up, and lists recent hook faults. Correct settings do not prove that an
//! agent runs its hooks, so this also reports whether the agent has been seen running.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::diagnosis::Diagnosis;
use crate::agents::{ADAPTERS, Adapter};
use crate::install::{InstallOptions, InstallState, Installer, Locations, Plan};
use crate::report::Result;
use crate::report::text::{ago, one_line};
use crate::sessions::fault_log::{self, Fault};
use crate::sessions::{State, registry, seen_agents};

/// Older faults are not listed, so that one which was fixed long ago stops being reported.
const RECENT: SignedDuration = SignedDuration::from_hours(72);
const FAULTS_LISTED: usize = 8;
const FAULT_WIDTH: usize = 300;

pub fn examine(state: &State) -> Vec<Diagnosis> {
    let or_failed = |subject, found: Result<_>| {
        found.unwrap_or_else(|error| vec![Diagnosis::failed(subject, &error)])
    };
    [or_failed("agents", agents(state)), or_failed("faults", faults(state))].concat()
}

fn agents(state: &State) -> Result<Vec<Diagnosis>> {
    let locations = Locations::locate()?;
    locations.check_hook()?;
    let installer =
        Installer::open(&locations, InstallOptions { dry_run: true, ..InstallOptions::default() })?;
    let examine = |adapter: &&dyn Adapter| {
        let plan = adapter.plan(&locations)?;
        let found = agent(state, &locations, &installer, *adapter, &plan);
        Some(found.unwrap_or_else(|error| Diagnosis::failed(adapter.id().as_str(), &error)))
    };
    Ok(ADAPTERS.iter().filter_map(examine).collect())
}

fn agent(
    state: &State,
    locations: &Locations,
    installer: &Installer,
    adapter: &dyn Adapter,
    plan: &Plan,
) -> Result<Diagnosis> {
    let id = adapter.id();
    let name = id.as_str();
    let install = format!("run `taskpost install {name}`");
    match installer.install_state(name, plan)? {
        InstallState::Absent if plan.is_present() => {
            return Ok(Diagnosis::notice(name, "not configured", install));
        }
        InstallState::Absent => return Ok(Diagnosis::fine(name, "not on this machine")),
        InstallState::Outdated => {
            return Ok(Diagnosis::problem(
                name,
                "configured, but the settings are out of date",
                install,
            ));
        }
        InstallState::Configured => {}
    }
    // If asking the agent about trust fails, the check below for a hook that has run decides.
    if matches!(adapter.trusts_hooks(locations), Ok(false)) {
        let text = "configured, but it skips the hooks until you trust them";
        return Ok(Diagnosis::problem(name, text, plan.manual_steps().join("; ")));
    }
    let live = registry::live(state)?.iter().filter(|session| session.record.agent == id).count();
    Ok(match seen_agents::last_seen(state, &id)? {
        Some(_) if live > 0 => {
            Diagnosis::fine(name, format!("configured, and seen running ({live} live)"))
        }
        Some(seen) => Diagnosis::fine(name, format!("configured, and seen running {}", ago(seen))),
        None => Diagnosis::notice(
            name,
            "configured, but never seen running",
            "start it, or restart it, and give it a prompt",
        ),
    })
}

fn faults(state: &State) -> Result<Vec<Diagnosis>> {
    let mut recent = fault_log::read(state)?;
    recent.retain(|fault| Timestamp::now().duration_since(fault.at) < RECENT);
    recent.reverse();
    let mut said = HashSet::new();
    recent.retain(|fault| said.insert(fault.message.clone()));
    if recent.is_empty() {
        return Ok(vec![Diagnosis::fine("faults", "none lately")]);
    }
    let fix = format!("once the cause is gone, delete {}", fault_log::path(state).display());
    let diagnosis = |fault: &Fault| {
        let text = format!("{}, {}: {}", fault.source, ago(fault.at), fault.message);
        Diagnosis::notice("faults", one_line(&text, FAULT_WIDTH), &fix)
    };
    Ok(recent.iter().take(FAULTS_LISTED).map(diagnosis).collect())
}
