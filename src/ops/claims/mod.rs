//! Taking a task and letting it go.

mod claiming;
mod error;
mod follow_renumbering;
mod locked_claims;

pub use self::claiming::{Claimant, Claimed, claim, end, may_end, release};
pub use self::error::ClaimError;
pub use self::follow_renumbering::follow_renumbering;
pub use self::locked_claims::LockedClaims;
