//! The skill that teaches every agent to send, answer and acknowledge notes.

use std::path::PathBuf;

use crate::install::Locations;

pub const TEXT: &str = include_str!("SKILL.md");

/// Below an agent's own folder. It has the name of the aitasks skill that it stands in for.
pub const PATH: &str = "skills/aitask-note/SKILL.md";

/// Where an agent that reads these folders of the home and the project would find another.
pub fn namesakes(locations: &Locations, in_home: &[&str], in_project: &[&str]) -> Vec<PathBuf> {
    let home = in_home.iter().map(|folder| locations.home.join(folder));
    let project =
        in_project.iter().filter_map(|folder| Some(locations.project.as_ref()?.join(folder)));
    home.chain(project).map(|folder| folder.join(PATH)).collect()
}
