//! The version that every record of local state carries.

use serde::{Deserialize, Serialize};

/// Version 1, which has no `version` field, is 0.1.0's. Version 2 only adds fields, and their
/// defaults give a version 1 record the meaning that it had.
const CURRENT: u32 = 2;

/// Is written as the current version, and reads as any version up to that. A later version fails
/// to read, because acting on a part of a record could give mail to the wrong session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if version <= CURRENT {
            Ok(Self)
        } else {
            Err(format!("version {version} was written by a newer taskpost; upgrade this one"))
        }
    }
}

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        CURRENT
    }
}
