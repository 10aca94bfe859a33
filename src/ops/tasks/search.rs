//! Ranking the open tasks by how well they fit some words.

use serde::Serialize;

use super::error::TaskError;
use super::list::{Summary, in_parallel, summaries};
use crate::model::task::{Parts, Query, SearchFields, Tally, keys};
use crate::report::Result;
use crate::sessions::State;
use crate::store::{Project, TaskFile, TaskFinder};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub task: Summary,
    /// Higher is better. Scores can be compared only within one search.
    pub score: f64,
}

/// At most `limit` open tasks whose title, labels or own text has any of the words, best first.
/// Inboxes are left out: what others wrote to a task does not say what it is about.
pub fn search(state: &State, project: &Project, words: &str, limit: usize) -> Result<Vec<Hit>> {
    let query = Query::new(words).ok_or(TaskError::NoWords)?;
    project.require_tasks()?;
    let files = TaskFinder::new(project).open()?;
    let tallies = in_parallel(&files, |file| tally(&query, file));
    let (best, scores): (Vec<_>, Vec<_>) = (query.rank(&tallies).into_iter().take(limit))
        .map(|(index, score)| (files[index].clone(), score))
        .unzip();
    let hits = summaries(state, project, &best)?.into_iter().zip(scores);
    Ok(hits.map(|(task, score)| Hit { task, score }).collect())
}

/// Counts the query's words in one task. A task whose file cannot be read can still be found by its
/// title, which comes from the file's name.
fn tally(query: &Query, file: &TaskFile) -> Tally {
    let bytes = file.read().unwrap_or_default();
    let parts = Parts::of(&bytes);
    let yaml = &bytes[parts.yaml.clone()];
    let labels = keys::find(yaml, "labels").map(|entry| &yaml[entry]).unwrap_or_default();
    let labels = labels.splitn(2, |&byte| byte == b':').nth(1).unwrap_or_default();
    query.tally(SearchFields { title: file.title().as_bytes(), labels, text: &parts.text() })
}
