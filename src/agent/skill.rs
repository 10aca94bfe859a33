//! The skill that teaches every agent to send, answer and acknowledge notes.

pub const TEXT: &str = include_str!("SKILL.md");

/// Below an agent's own folder. It has the name of the aitasks skill that it stands in for.
pub const PATH: &str = "skills/aitask-note/SKILL.md";
