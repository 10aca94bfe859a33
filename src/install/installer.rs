//! Installing or uninstalling one agent's plan, as a change of several files at once.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::disk::{self, SettingsChange};
use super::edit::Edit;
use super::ledger::{Ledger, PlacedEdit};
use super::locations::Locations;
use super::plan::Plan;
use super::rewrite::{FileEdits, Rewrite};
use crate::report::Result;

/// How an agent's files compare with its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum InstallState {
    Absent,
    /// Some of taskpost's edits are in place, but `install` would change something.
    Outdated,
    Configured,
}

#[derive(Debug, Default)]
pub struct InstallOutcome {
    pub changes: Vec<SettingsChange>,
    /// Other skills that have the same name as taskpost's.
    pub skill_clashes: Vec<SkillClash>,
}

#[derive(Debug)]
pub struct SkillClash {
    pub path: PathBuf,
    /// Whether taskpost's skill is installed despite the clash.
    pub overruled: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct InstallOptions {
    /// Work out the changes, but make none.
    pub dry_run: bool,
    /// Install the skill even where it replaces or shadows another.
    pub replace_skill: bool,
}

pub struct Installer {
    ledger: Ledger,
    options: InstallOptions,
}

impl Installer {
    /// Reads the ledger, after waiting for any other installer of this user to finish.
    pub fn open(locations: &Locations, options: InstallOptions) -> Result<Self> {
        Ok(Self { ledger: Ledger::open(locations)?, options })
    }

    pub fn install(&mut self, agent: &str, plan: &Plan) -> Result<InstallOutcome> {
        let (wanted, skill_clashes) = self.wanted(agent, plan)?;
        let changes = self.apply(agent, &[], wanted)?;
        Ok(InstallOutcome { changes, skill_clashes })
    }

    /// Removes the agent's edits. `plan` is used to find edits that the ledger does not list, for
    /// example because the ledger was deleted.
    pub fn uninstall(&mut self, agent: &str, plan: &Plan) -> Result<InstallOutcome> {
        let changes = self.apply(agent, &placed_edits_of(plan)?, Vec::new())?;
        Ok(InstallOutcome { changes, ..InstallOutcome::default() })
    }

    /// Compares the agent's files with `plan`. Like `install`, fails if a file cannot be parsed.
    pub fn install_state(&self, agent: &str, plan: &Plan) -> Result<InstallState> {
        let changes_nothing = |known: &[PlacedEdit], wanted: &[PlacedEdit]| -> Result<bool> {
            Ok(self.rewrites(agent, known, wanted)?.iter().all(|r| r.change.changes_nothing()))
        };
        Ok(if changes_nothing(&[], &self.wanted(agent, plan)?.0)? {
            InstallState::Configured
        } else if changes_nothing(&placed_edits_of(plan)?, &[])? {
            InstallState::Absent
        } else {
            InstallState::Outdated
        })
    }

    /// The plan's edits that should be installed, and any skills that clash with taskpost's. After
    /// a clash the skill is left out, unless the user asked to replace the other skill, or
    /// taskpost's is already installed and unedited.
    fn wanted(&self, agent: &str, plan: &Plan) -> Result<(Vec<PlacedEdit>, Vec<SkillClash>)> {
        let (mut wanted, mut clashes) = (Vec::new(), Vec::new());
        for placed in placed_edits_of(plan)? {
            if let Edit::Skill { text, namesakes: others } = &placed.edit {
                let is_foreign = |path: &Path| -> Result<bool> {
                    let found = disk::read(path)?;
                    Ok(found.is_some_and(|found| found != *text && !self.wrote_skill(&found)))
                };
                let installed =
                    self.ledger.placed_edits_of(agent).iter().any(|old| old.same_slot(&placed));
                let overruled =
                    self.options.replace_skill || installed && !is_foreign(&placed.file)?;
                let known = clashes.len();
                for path in [&placed.file].into_iter().chain(others) {
                    if is_foreign(path)? {
                        clashes.push(SkillClash { path: path.clone(), overruled });
                    }
                }
                if clashes.len() > known && !overruled {
                    continue;
                }
            }
            wanted.push(placed);
        }
        Ok((wanted, clashes))
    }

    /// Whether `found` is the text of a skill that taskpost installed for any agent.
    fn wrote_skill(&self, found: &str) -> bool {
        let mut placed_edits = self.ledger.contents.agents.values().flatten();
        placed_edits.any(|placed| matches!(&placed.edit, Edit::Skill { text, .. } if text == found))
    }

    /// Installs `wanted`, and removes the agent's other edits. `known` lists edits to look for in
    /// the files in addition to those in the ledger.
    fn apply(
        &mut self,
        agent: &str,
        known: &[PlacedEdit],
        wanted: Vec<PlacedEdit>,
    ) -> Result<Vec<SettingsChange>> {
        let rewrites = self.rewrites(agent, known, &wanted)?;
        let mut contents = self.ledger.contents.clone();
        contents.agents.insert(agent.into(), wanted);
        contents.agents.retain(|_, placed_edits| !placed_edits.is_empty());
        let mut changes = Vec::new();
        for Rewrite { change, original } in rewrites {
            match original {
                Some(original) => contents.files.insert(change.path.clone(), original),
                None => contents.files.remove(&change.path),
            };
            changes.extend((!change.changes_nothing()).then_some(change));
        }
        changes.iter().try_for_each(SettingsChange::check_allowed)?;
        if !self.options.dry_run {
            self.ledger.commit(contents, &changes)?;
        }
        Ok(changes)
    }

    /// Works out the new text of every file that the agent had or wants edits in. Writes nothing.
    fn rewrites(
        &self,
        agent: &str,
        known: &[PlacedEdit],
        wanted: &[PlacedEdit],
    ) -> Result<Vec<Rewrite>> {
        let others = self.ledger.contents.agents.iter().filter(|(name, _)| *name != agent);
        let staying: Vec<_> =
            others.flat_map(|(_, placed_edits)| placed_edits).chain(wanted).collect();
        let had: Vec<_> = self.ledger.placed_edits_of(agent).iter().chain(known).collect();
        let files: BTreeSet<_> =
            had.iter().copied().chain(wanted).map(|placed| &placed.file).collect();

        let rewrite = |file: &PathBuf| {
            let edits = FileEdits {
                had: edits_in(file, had.iter().copied()),
                wanted: edits_in(file, wanted),
                staying: edits_in(file, staying.iter().copied()),
            };
            edits.rewrite(file, &self.ledger.contents.files)
        };
        files.into_iter().map(rewrite).collect()
    }
}

/// The plan's edits, under the real paths of their files.
fn placed_edits_of(plan: &Plan) -> Result<Vec<PlacedEdit>> {
    let placed = |(file, edit): &(PathBuf, Edit)| {
        Ok(PlacedEdit { file: disk::resolve(file)?, edit: edit.clone() })
    };
    plan.edits.iter().map(placed).collect()
}

fn edits_in<'a>(
    file: &Path,
    placed_edits: impl IntoIterator<Item = &'a PlacedEdit>,
) -> Vec<&'a Edit> {
    placed_edits
        .into_iter()
        .filter(|placed| placed.file == file)
        .map(|placed| &placed.edit)
        .collect()
}
