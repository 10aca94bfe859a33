//! The board's list of tasks: its filter, its order (held tasks first) and its cursor.

use std::collections::HashMap;

use crate::model::TaskId;
use crate::ops::status::{AgentStatus, MailSummary, Status};
use crate::ops::tasks::Summary;
use crate::report::Warning;

#[derive(Default)]
pub struct List {
    tasks: Vec<Summary>,
    /// `None` until the first status has been read, which has to wait for tmux.
    status: Option<Status>,
    /// For each held task, the index of its holder in the status's agents.
    holders: HashMap<TaskId, usize>,
    filter: String,
    /// The rows that pass the filter, in display order, as indexes into `tasks`.
    shown: Vec<usize>,
    cursor: usize,
    /// The first row in view, and how many fit.
    pub top: usize,
    pub height: usize,
    /// How many tasks were left out of the first frame, and are yet to be read.
    pub missing: usize,
}

impl List {
    pub fn set_tasks(&mut self, tasks: Vec<Summary>) {
        self.change(|list| (list.tasks, list.missing) = (tasks, 0));
    }

    pub fn set_status(&mut self, status: Status) {
        let agents = status.agents.iter().enumerate();
        self.holders =
            agents.filter_map(|(at, agent)| Some((agent.task.as_ref()?.id.clone(), at))).collect();
        self.change(|list| list.status = Some(status));
    }

    pub fn set_filter(&mut self, filter: &str) {
        if filter == self.filter {
            return;
        }
        self.change(|list| (list.filter, list.cursor) = (filter.into(), 0));
        // A filter that is a task id selects that task, and not the first row with those digits.
        if let Ok(task) = filter.trim().parse() {
            self.select(&task);
        }
    }

    /// Applies `change`, then filters and sorts again. The cursor stays on its task even if the row
    /// moves, so that a key never acts on another task by surprise.
    fn change(&mut self, change: impl FnOnce(&mut Self)) {
        let selected = self.selected().map(|task| task.id.clone());
        change(self);
        let filter = self.filter.to_lowercase();
        let words: Vec<_> = filter.split_whitespace().collect();
        let passes = |&at: &usize| words.is_empty() || self.matches(&self.tasks[at], &words);
        let mut shown: Vec<_> = (0..self.tasks.len()).filter(passes).collect();
        shown.sort_by_cached_key(|&at| (!self.is_held(&self.tasks[at]), self.tasks[at].archived));
        self.shown = shown;
        self.step(0);
        selected.inspect(|task| self.select(task));
    }

    fn is_held(&self, task: &Summary) -> bool {
        match self.status {
            Some(_) => self.holders.contains_key(&task.id),
            None => task.holder.is_some(),
        }
    }

    fn matches(&self, task: &Summary, words: &[&str]) -> bool {
        let mut facts = vec![task.id.marker(), task.title.clone()];
        facts.extend(task.status.iter().chain(&task.labels).cloned());
        facts.extend((task.unread > 0).then(|| "unread".into()));
        if let Some(agent) = self.holder(&task.id) {
            facts.extend(["live".into(), agent.session.to_string(), agent.doing()]);
            facts.extend(agent.pane.as_ref().map(|pane| pane.id.to_string()));
        }
        let facts = facts.join(" ").to_lowercase();
        words.iter().all(|word| facts.contains(word))
    }

    pub fn select(&mut self, task: &TaskId) {
        let found = self.rows().position(|row| row.id == *task);
        self.cursor = found.unwrap_or(self.cursor);
    }

    pub fn step(&mut self, rows: isize) {
        let last = self.shown.len().saturating_sub(1);
        self.cursor = self.cursor.saturating_add_signed(rows).min(last);
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn selected(&self) -> Option<&Summary> {
        self.shown.get(self.cursor).map(|&at| &self.tasks[at])
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &Summary> + Clone {
        self.shown.iter().map(|&at| &self.tasks[at])
    }

    /// All tasks, including those that the filter hides.
    pub fn tasks(&self) -> &[Summary] {
        &self.tasks
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    /// The problems that came up while the status was read.
    pub fn warnings(&self) -> &[Warning] {
        self.status.as_ref().map_or(&[], |status| &status.warnings)
    }

    pub fn agents(&self) -> &[AgentStatus] {
        self.status.as_ref().map_or(&[], |status| &status.agents)
    }

    pub fn holder(&self, task: &TaskId) -> Option<&AgentStatus> {
        self.holders.get(task).and_then(|&at| self.agents().get(at))
    }

    /// The mail that waits for the task's holder or, if it has none, for its next holder.
    pub fn mail(&self, task: &TaskId) -> Option<&MailSummary> {
        let unheld = || self.status.as_ref()?.waiting.iter().find(|waiting| waiting.task == *task);
        self.holder(task).map(|agent| &agent.mail).or_else(|| Some(&unheld()?.mail))
    }
}
