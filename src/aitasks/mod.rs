//! All that exists only so that taskpost can work beside aitasks.

pub mod bundles;
pub mod lock_proof;
mod migration;
pub mod mutex;
mod mutex_staging;
pub mod projects;
pub mod task_locks;

pub use self::migration::Claims;
