//! Three clones do things in a seeded order, on line and off, and end up the same.

use std::collections::{BTreeMap, BTreeSet};

use taskpost::internals::Inbox;
use taskpost::internals::Project;

use super::*;

const STEPS: usize = 60;

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }
}

/// What must be true of a task in the end. Ids change, so tasks are known by their titles.
#[derive(Debug, Default, PartialEq)]
struct Expected {
    /// Each note's id, with the title of the task that sent it.
    notes: BTreeMap<String, String>,
    acknowledged: BTreeSet<String>,
    done: bool,
}

fn converge(seed: u64) {
    let (ann, bob) = pair();
    let cat = joining(&ann, "cat");
    let mut expected =
        BTreeMap::from(["cart", "docs"].map(|it| (it.to_owned(), Expected::default())));
    let mut dice = Dice(seed);
    for step in 0..STEPS {
        let clone = [&ann, &bob, &cat][dice.below(3)];
        let place = if dice.below(3) == 0 { clone.here() } else { offline(clone) };
        let tasks = Project::discover(&clone.dir()).unwrap().tasks().unwrap();
        let at = dice.below(tasks.len());
        let (task, other) = (&tasks[at], &tasks[(at + 1) % tasks.len()]);
        let (id, entry) = (task.id.as_str(), expected.get_mut(&task.title()).unwrap());
        let ran = match dice.below(10) {
            0..4 => {
                let ran = place.taskpost(&["send", id, "--from", other.id.as_str(), "same"]).ok();
                entry.notes.insert(ran.field("NOTE_APPENDED", 0), other.title());
                ran
            }
            4 | 5 => {
                entry
                    .acknowledged
                    .extend(task.inbox().unwrap().unread().map(|it| it.id.to_string()));
                place.taskpost(&["ack", id, "--all"]).ok()
            }
            6 | 7 => {
                expected.insert(format!("step{step}"), Expected::default());
                place.taskpost(&["new", &format!("step{step}")]).ok()
            }
            8 => {
                entry.done = true;
                place.taskpost(&["done", id]).ok()
            }
            _ => clone.taskpost(&["sync"]).ok(),
        };
        ran.err_lacks("same lines").err_lacks("uncommitted");
    }
    for clone in [&ann, &bob, &cat, &ann, &bob] {
        clone.taskpost(&["sync"]).ok();
    }
    assert_level(&ann, &[&bob, &cat]);

    let tasks = Project::discover(&ann.dir()).unwrap().tasks().unwrap();
    let titles: BTreeMap<_, _> = tasks.iter().map(|task| (&task.id, task.title())).collect();
    assert_eq!(titles.len(), tasks.len(), "two tasks have one id");
    let found = tasks.iter().map(|task| {
        let bytes = task.read().unwrap();
        let inbox = Inbox::parse(&bytes);
        assert_eq!(taskpost::internals::blocks(&bytes).count(), inbox.ids().len());
        assert!(inbox.receipts().iter().all(|receipt| receipt.by == task.id));
        let read = inbox.notes().filter(|note| inbox.receipt_for(&note.id).is_some());
        let found = Expected {
            notes: inbox
                .notes()
                .map(|it| (it.id.to_string(), titles[&it.from.task].clone()))
                .collect(),
            acknowledged: read.map(|note| note.id.to_string()).collect(),
            done: task.archived,
        };
        (task.title(), found)
    });
    assert_eq!(found.collect::<BTreeMap<_, _>>(), expected, "seed {seed}");
}

#[test]
fn three_clones_converge() {
    (1..=2).for_each(converge);
}
