//! Checks that the current repository can store a note, and that every inbox in it can be read.

use super::diagnosis::Diagnosis;
use crate::git::Reader;
use crate::model::Layout;
use crate::report::Result;
use crate::report::text::counted;
use crate::store::{Project, check_ready};

const SUBJECT: &str = "repository";

/// How many problems with task files are listed. The rest are only counted.
const LISTED: usize = 5;

pub fn examine() -> Vec<Diagnosis> {
    let with_tasks =
        Project::current().and_then(|project| Ok(project.require_tasks().map(|()| project)?));
    match with_tasks {
        Ok(project) => {
            task_data(&project).unwrap_or_else(|error| vec![Diagnosis::failed(SUBJECT, &error)])
        }
        Err(error) => {
            vec![Diagnosis::notice(SUBJECT, error.to_string(), error.hint().unwrap_or_default())]
        }
    }
}

fn task_data(project: &Project) -> Result<Vec<Diagnosis>> {
    check_ready(&Reader::open(project.data_git()?), project.layout())?;
    let tasks = project.tasks()?;
    let place = match project.layout() {
        Layout::Branch => "on their own branch",
        Layout::BesideCode => "beside the code",
    };
    let open = counted(tasks.iter().filter(|file| !file.archived).count(), "open task");
    let mut diagnoses =
        vec![Diagnosis::fine(SUBJECT, format!("{}: {open}, {place}", project.root().display()))];
    if project.data_git()?.run(&["var", "GIT_COMMITTER_IDENT"]).is_err() {
        let fix = "set user.name and user.email with `git config --global`";
        diagnoses.push(Diagnosis::problem(SUBJECT, "git has no identity to commit with", fix));
    }

    let mut troubles = Vec::new();
    for pair in tasks
        .windows(2)
        .filter(|pair| pair[0].id == pair[1].id && pair[0].archived == pair[1].archived)
    {
        let [one, other] = [0, 1].map(|index| pair[index].relative_path.display());
        let text = format!("{one} and {other} have the same id");
        troubles.push(Diagnosis::problem(SUBJECT, text, "rename or remove one of them"));
    }
    for file in &tasks {
        match file.inbox() {
            Ok(inbox) => troubles.extend(inbox.malformed().first().map(|block| {
                let text =
                    format!("{}:{} is not a valid block", file.relative_path.display(), block.line);
                Diagnosis::notice(
                    SUBJECT,
                    text,
                    "restore its first line from git's history, or delete it",
                )
            })),
            Err(error) => troubles.push(Diagnosis::failed(SUBJECT, &error)),
        }
    }
    if troubles.len() > LISTED {
        let more = format!("{} more like these", troubles.split_off(LISTED).len());
        troubles.push(Diagnosis::notice(
            SUBJECT,
            more,
            "fix these, then run `taskpost doctor` again",
        ));
    }
    diagnoses.extend(troubles);
    Ok(diagnoses)
}
