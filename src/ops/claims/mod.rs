//! Claims, which are taskpost's own record of who holds a task.
//!
//! `claiming` has the operations that people and agents call. They change claims through
//! `locked_claims`, which also tells the sessions concerned. `follow_renumbering` moves a claim
//! when a sync gives its task a new id.

mod claiming;
mod error;
mod follow_renumbering;
mod locked_claims;

pub use self::claiming::{Claimant, Claimed, claim, end, may_end, release};
pub use self::follow_renumbering::follow_renumbering;
pub use self::locked_claims::LockedClaims;
