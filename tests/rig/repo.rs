//! Git repositories in each of the layouts that task data can have.

use std::path::PathBuf;

use super::{Place, Spot, World};

const DATA_WORKTREE: &str = ".aitask-data";

/// A plain task file.
pub fn task_text(title: &str) -> String {
    format!("---\npriority: medium\nstatus: Ready\nlabels: []\n---\n\n# {title}\n\nSome work.\n")
}

/// Collects task files; one of the last four methods makes the repository.
#[must_use]
pub struct RepoBuilder {
    root: Spot,
    files: Vec<(String, Vec<u8>)>,
}

impl RepoBuilder {
    pub(super) fn new(world: &World, name: &str) -> Self {
        Self { root: world.cd(world.root().join(name)), files: Vec::new() }
    }

    /// A task, such as `12` or its child `12_3`, under the file name that its title gives it.
    pub fn task(self, id: &str, title: &str) -> Self {
        let slug = title.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let folder =
            id.split_once('_').map(|(parent, _)| format!("t{parent}/")).unwrap_or_default();
        self.file(&format!("aitasks/{folder}t{id}_{slug}.md"), task_text(title))
    }

    /// Any file of the task data, such as `aitasks/t1_cart.md`.
    pub fn file(mut self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.files.push((path.into(), content.as_ref().into()));
        self
    }

    /// No commit and no task data.
    pub fn empty(self) -> Repo {
        self.root.git(&["init", "-q"]);
        Repo { root: self.root }
    }

    /// One commit of `src/main.txt`, and no task data.
    pub fn code_only(self) -> Repo {
        self.root.write("src/main.txt", "code\n");
        self.root.sh("git init -q; git add -A; git commit -qm code").ok();
        Repo { root: self.root }
    }

    /// `aitasks/` is a plain folder on the code branch.
    pub fn legacy_layout(mut self) -> Repo {
        let files = std::mem::take(&mut self.files);
        self.code_only().commit_tasks(files)
    }

    /// `aitasks` links into a worktree of the branch `aitask-data`.
    pub fn branch_layout(mut self) -> Repo {
        let files = std::mem::take(&mut self.files);
        self.root.write(".gitignore", format!("{DATA_WORKTREE}/\naitasks\n"));
        let repo = self.code_only();
        let script = format!(
            "git branch aitask-data $(git commit-tree -m start $(git mktree </dev/null))
             git worktree add -q {DATA_WORKTREE} aitask-data
             ln -s {DATA_WORKTREE}/aitasks aitasks"
        );
        repo.sh(&script).ok();
        repo.commit_tasks(files)
    }
}

/// A checkout. As a [`Place`] it is the checkout's root.
#[derive(Clone)]
pub struct Repo {
    root: Spot,
}

impl Repo {
    fn commit_tasks(self, files: Vec<(String, Vec<u8>)>) -> Self {
        let data = self.data();
        data.write("aitasks/metadata/project_config.yaml", "");
        for (path, content) in files {
            data.write(path, content);
        }
        data.sh("git add -A; git commit -qm tasks").ok();
        self
    }

    pub fn world(&self) -> &World {
        self.root.world()
    }

    /// The worktree in which task data is committed.
    pub fn data(&self) -> Spot {
        if self.has(DATA_WORKTREE) { self.cd(DATA_WORKTREE) } else { self.here() }
    }

    /// Adds a bare `origin` beside the repository, with every branch pushed and tracked.
    #[must_use]
    pub fn with_origin(self) -> Self {
        let script = r#"git init -q --bare "$0"; git remote add origin "$0"
                        git push -qu origin --all"#;
        self.sh(script).arg(self.origin_path()).ok();
        self
    }

    /// The bare repository that [`Repo::with_origin`] made.
    pub fn origin(&self) -> Spot {
        Spot::new(self.world(), self.origin_path())
    }

    fn origin_path(&self) -> PathBuf {
        self.dir().with_extension("git")
    }

    /// A plain clone of the origin, as a colleague would make it.
    pub fn clone_origin(&self, name: &str) -> Self {
        let root = self.cd(self.world().root().join(name));
        root.cmd("git", &["clone", "-q"]).arg(self.origin_path()).arg(".").ok();
        Self { root }
    }

    /// A linked worktree beside the repository, on a new branch of the same name.
    pub fn worktree(&self, name: &str) -> Self {
        let root = self.cd(self.world().root().join(name));
        self.cmd("git", &["worktree", "add", "-q", "-b", name]).arg(root.dir()).ok();
        Self { root }
    }

    /// The file of a task that is not archived.
    #[track_caller]
    pub fn task_path(&self, id: &str) -> PathBuf {
        let folder = match id.split_once('_') {
            Some((parent, _)) => self.path(format!("aitasks/t{parent}")),
            None => self.path("aitasks"),
        };
        let names = taskpost::internals::fs::names_in(&folder).unwrap();
        let name = names.iter().find(|name| name.starts_with(&format!("t{id}_")));
        folder.join(name.unwrap_or_else(|| panic!("no task {id} among {names:?}")))
    }

    #[track_caller]
    pub fn task_file(&self, id: &str) -> String {
        self.read(self.task_path(id))
    }
}

impl Place for Repo {
    fn here(&self) -> Spot {
        self.root.clone()
    }
}
