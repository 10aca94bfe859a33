//! Installing or uninstalling one agent's plan, as a change of several files at once.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::disk::{self, Change};
use super::edit::Edit;
use super::ledger::{Ledger, Part};
use super::locations::Site;
use super::plan::Plan;
use super::rewrite::{FileEdits, Rewrite};
use crate::report::Result;

/// How an agent's files compare with its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Absent,
    /// Some of ours is there, but `install` would change something.
    Outdated,
    Configured,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub changes: Vec<Change>,
    /// Skills that are someone else's, and have the name of ours.
    pub rival_skills: Vec<RivalSkill>,
}

#[derive(Debug)]
pub struct RivalSkill {
    pub path: PathBuf,
    /// Whether ours is installed all the same.
    pub overruled: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Work out the changes, but make none.
    pub dry_run: bool,
    /// Install the skill even where it replaces or shadows another.
    pub replace_skill: bool,
}

pub struct Installer {
    ledger: Ledger,
    options: Options,
}

impl Installer {
    /// Waits for any other installer of this user.
    pub fn open(site: &Site, options: Options) -> Result<Self> {
        Ok(Self { ledger: Ledger::open(site)?, options })
    }

    pub fn install(&mut self, agent: &str, plan: &Plan) -> Result<Outcome> {
        let (wanted, rival_skills) = self.wanted(agent, plan)?;
        let changes = self.carry_out(agent, &[], wanted)?;
        Ok(Outcome { changes, rival_skills })
    }

    /// The plan finds what is ours where the ledger does not know of it.
    pub fn uninstall(&mut self, agent: &str, plan: &Plan) -> Result<Outcome> {
        let changes = self.carry_out(agent, &parts_of(plan)?, Vec::new())?;
        Ok(Outcome { changes, ..Outcome::default() })
    }

    /// Fails as `install` would, if a file cannot be understood.
    pub fn standing(&self, agent: &str, plan: &Plan) -> Result<Standing> {
        let is_idle = |known: &[Part], wanted: &[Part]| -> Result<bool> {
            Ok(self.rewrites(agent, known, wanted)?.iter().all(|r| r.change.is_idle()))
        };
        Ok(if is_idle(&[], &self.wanted(agent, plan)?.0)? {
            Standing::Configured
        } else if is_idle(&parts_of(plan)?, &[])? {
            Standing::Absent
        } else {
            Standing::Outdated
        })
    }

    /// The plan's parts, without a skill that has to give way to someone else's.
    fn wanted(&self, agent: &str, plan: &Plan) -> Result<(Vec<Part>, Vec<RivalSkill>)> {
        let (mut wanted, mut rivals) = (Vec::new(), Vec::new());
        for part in parts_of(plan)? {
            if let Edit::Skill { text, rivals: others } = &part.edit {
                let is_foreign = |path: &Path| -> Result<bool> {
                    let found = disk::read(path)?;
                    Ok(found.is_some_and(|found| found != *text && !self.wrote_skill(&found)))
                };
                let installed = self.ledger.parts_of(agent).iter().any(|old| old.same_slot(&part));
                let overruled = self.options.replace_skill || installed && !is_foreign(&part.file)?;
                let known = rivals.len();
                for path in [&part.file].into_iter().chain(others) {
                    if is_foreign(path)? {
                        rivals.push(RivalSkill { path: path.clone(), overruled });
                    }
                }
                if rivals.len() > known && !overruled {
                    continue;
                }
            }
            wanted.push(part);
        }
        Ok((wanted, rivals))
    }

    fn wrote_skill(&self, found: &str) -> bool {
        let mut parts = self.ledger.book.agents.values().flatten();
        parts.any(|part| matches!(&part.edit, Edit::Skill { text, .. } if text == found))
    }

    /// Makes `wanted` all that the agent has. `known` may be in the files though not in the ledger.
    fn carry_out(&mut self, agent: &str, known: &[Part], wanted: Vec<Part>) -> Result<Vec<Change>> {
        let rewrites = self.rewrites(agent, known, &wanted)?;
        let mut book = self.ledger.book.clone();
        book.agents.insert(agent.into(), wanted);
        book.agents.retain(|_, parts| !parts.is_empty());
        let mut changes = Vec::new();
        for Rewrite { change, original } in rewrites {
            match original {
                Some(original) => book.files.insert(change.path.clone(), original),
                None => book.files.remove(&change.path),
            };
            changes.extend((!change.is_idle()).then_some(change));
        }
        changes.iter().try_for_each(Change::check_allowed)?;
        if !self.options.dry_run {
            self.ledger.commit(book, &changes)?;
        }
        Ok(changes)
    }

    fn rewrites(&self, agent: &str, known: &[Part], wanted: &[Part]) -> Result<Vec<Rewrite>> {
        let others = self.ledger.book.agents.iter().filter(|(name, _)| *name != agent);
        let staying: Vec<_> = others.flat_map(|(_, parts)| parts).chain(wanted).collect();
        let had: Vec<_> = self.ledger.parts_of(agent).iter().chain(known).collect();
        let files: BTreeSet<_> = had.iter().copied().chain(wanted).map(|part| &part.file).collect();

        let rewrite = |file: &PathBuf| {
            let edits = FileEdits {
                had: edits_in(file, had.iter().copied()),
                wanted: edits_in(file, wanted),
                staying: edits_in(file, staying.iter().copied()),
            };
            edits.rewrite(file, &self.ledger.book.files)
        };
        files.into_iter().map(rewrite).collect()
    }
}

/// The plan's edits, under the real paths of their files.
fn parts_of(plan: &Plan) -> Result<Vec<Part>> {
    let part = |(file, edit): &(PathBuf, Edit)| {
        Ok(Part { file: disk::resolve(file)?, edit: edit.clone() })
    };
    plan.edits.iter().map(part).collect()
}

fn edits_in<'a>(file: &Path, parts: impl IntoIterator<Item = &'a Part>) -> Vec<&'a Edit> {
    parts.into_iter().filter(|part| part.file == file).map(|part| &part.edit).collect()
}
