//! Checking the options of `--migrate`, which records an old note. taskpost cannot observe who
//! wrote such a note, when, or on which commit, so the caller supplies those facts.

use crate::model::inbox::{Base, Provenance, Sender};
use crate::model::is_date_or_time;
use crate::report::{Explain, Result};

#[derive(Debug, thiserror::Error)]
pub enum BadMigration {
    #[error("--migrate needs --{0}")]
    Missing(&'static str),
    #[error("--claimed-from takes a task id or PROJECT#ID, not `{0}`")]
    From(String),
    #[error("--claimed-at takes YYYY-MM-DD or YYYY-MM-DDTHH:MM:SSZ, not `{0}`")]
    At(String),
    #[error("--base takes a full commit id, `none` or `unknown`, not `{0}`")]
    Base(String),
    #[error("--base {0} has no branch, so leave out --base-branch")]
    NeedlessBranch(String),
    #[error("--base-branch takes letters, digits and `._/-`, not `{0}`")]
    Branch(String),
}

impl Explain for BadMigration {
    fn reason(&self) -> String {
        match self {
            Self::Missing(option) => format!("migrate-requires-{option}"),
            Self::From(value) => format!("bad-claimed-from:{value}"),
            Self::At(value) => format!("bad-claimed-at:{value}"),
            Self::Base(value) => format!("base-not-a-full-oid:{value}"),
            Self::NeedlessBranch(base) => format!("base-branch-with-sentinel-base:{base}"),
            Self::Branch(value) => format!("bad-base-branch:{value}"),
        }
    }
}

/// The values of `--claimed-from`, `--claimed-at`, `--base` and `--base-branch`, as they were
/// typed.
pub struct MigrationOptions<'a> {
    pub from: Option<&'a str>,
    pub at: Option<&'a str>,
    pub base: Option<&'a str>,
    pub branch: Option<&'a str>,
}

impl MigrationOptions<'_> {
    pub fn check(&self) -> Result<(Sender, Provenance)> {
        let from = self.from.ok_or(BadMigration::Missing("claimed-from"))?;
        let from = Sender::parse(from).ok_or_else(|| BadMigration::From(from.into()))?;
        let at = self.at.ok_or(BadMigration::Missing("claimed-at"))?;
        if !is_date_or_time(at) {
            return Err(BadMigration::At(at.into()).into());
        }
        Ok((from, Provenance::Migrated { claimed_at: at.into(), base: self.base()? }))
    }

    fn base(&self) -> Result<Base, BadMigration> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._/-".contains(c);
        match (self.base.ok_or(BadMigration::Missing("base"))?, self.branch) {
            ("none", None) => Ok(Base::None),
            ("unknown", None) => Ok(Base::Unknown),
            (base @ ("none" | "unknown"), Some(_)) => {
                Err(BadMigration::NeedlessBranch(base.into()))
            }
            (id, branch) => {
                let id = id.parse().map_err(|_| BadMigration::Base(id.into()))?;
                let branch = branch.ok_or(BadMigration::Missing("base-branch"))?;
                if !branch.chars().all(is_allowed) {
                    return Err(BadMigration::Branch(branch.into()));
                }
                Ok(Base::Commit { id, branch: branch.into(), merge_base: None })
            }
        }
    }
}
