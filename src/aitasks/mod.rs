//! Everything that exists only so that taskpost can work beside aitasks, a task tool that uses the
//! same task files.
//!
//! [`mutex`] keeps the two tools from writing one task file at the same time. `task_locks` reads
//! aitasks' record of who holds a task, and [`lock_proof`] uses that record to verify a note's
//! sender. The other modules cover aitasks' archives, id counter, project names, tmux server and
//! `--migrate` options.

mod bundles;
mod id_counter;
pub mod lock_proof;
mod migration;
pub mod mutex;
mod mutex_staging;
mod projects;
mod task_locks;
mod tmux_server;

pub use self::bundles::{BundledTask, highest_bundled_id};
pub use self::id_counter::refuse_if_counted;
pub use self::migration::MigrationOptions;
pub use self::projects::{ProjectError, ProjectNames, check_project_name, first_root_named};
pub use self::task_locks::{LockHolder, TaskLocks};
pub use self::tmux_server::tmux_server;
