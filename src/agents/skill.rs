//! The skill that teaches every agent to send, answer and acknowledge notes.

use std::path::PathBuf;

use crate::install::Locations;

pub const TEXT: &str = include_str!("SKILL.md");

/// The skill's path, relative to an agent's own folder. The skill has the same name as the aitasks
/// skill that it replaces.
pub const PATH: &str = "skills/aitask-note/SKILL.md";

/// The paths at which an agent could find another skill of the same name, given the folders that
/// the agent reads in the home folder and in the project.
pub fn namesakes(locations: &Locations, in_home: &[&str], in_project: &[&str]) -> Vec<PathBuf> {
    let home = in_home.iter().map(|folder| locations.home.join(folder));
    let project =
        in_project.iter().filter_map(|folder| Some(locations.project.as_ref()?.join(folder)));
    home.chain(project).map(|folder| folder.join(PATH)).collect()
}
