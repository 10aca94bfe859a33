//! Shows the story: live in split panes on a terminal, and as a transcript.

use std::cell::RefCell;
use std::io::{IsTerminal, stdin, stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::rig::{Cmd, Pane, Place, Repo, Tmux, wait_for, wait_until};

const KEYSTROKE: Duration = Duration::from_millis(20);
const GLANCE: Duration = Duration::from_millis(1_500);
const READING: Duration = Duration::from_secs(4);

/// From this many columns the panes stand side by side.
const WIDE: u32 = 130;

pub struct Stage {
    repo: Repo,
    shell: Pane,
    viewer: Option<Viewer>,
    /// Kept back while the viewer has the terminal.
    transcript: RefCell<String>,
}

impl Stage {
    pub fn open(repo: &Repo) -> Self {
        let tmux = repo.world().tmux();
        repo.world().write("statuses", "");
        let place =
            repo.here().env("GIT_PAGER", "cat").env("PROMPT_COMMAND", "echo $? >>~/statuses");
        let shell = tmux.shell(place);
        let is_watched = stdin().is_terminal() && stdout().is_terminal();
        let viewer = is_watched.then(|| Viewer::attach(&tmux));
        Self { repo: repo.clone(), shell, viewer, transcript: RefCell::default() }
    }

    /// Says what happens next.
    pub fn caption(&self, caption: &str) {
        self.record(&format!("\n# {caption}"));
        self.shell.tmux().run(&["set-option", "-g", "status-left", &format!(" {caption}")]);
        self.linger(GLANCE);
    }

    /// Types a command, which must succeed, and gives what it printed.
    pub fn run(&self, command: &str) -> String {
        let statuses = || self.repo.world().read("statuses");
        let earlier = statuses().lines().count();
        for word in command.split_inclusive(' ') {
            self.shell.type_text(word);
            self.linger(KEYSTROKE * word.len() as u32);
        }
        self.shell.keys(&["Enter"]);
        let status = wait_for(command, || statuses().lines().nth(earlier).map(String::from));
        let printed = wait_for("the next prompt", || {
            let history = self.shell.history();
            let (_, printed) = history.strip_suffix("\n$")?.rsplit_once(command)?;
            Some(printed.to_owned())
        });
        self.record(&format!("$ {command}{printed}"));
        assert!(status == "0", "`{command}` failed");
        self.linger(GLANCE);
        printed
    }

    /// Opens the agent's pane.
    pub fn split(&self, title: &str, command: Cmd) -> Pane {
        let columns: u32 = self.shell.format("#{window_width}").parse().unwrap();
        let direction = if columns >= WIDE { "-h" } else { "-v" };
        let split = ["split-window", direction, "-l", "60%", "-t", self.shell.id()];
        let pane = self.shell.tmux().open_with(&split, command);
        // An option rather than the pane's title, which an agent sets itself.
        pane.tmux().run(&["set-option", "-p", "-t", pane.id(), "@role", title]);
        pane
    }

    /// Shows what the agent was given, which must hold `text`.
    pub fn arrived(&self, given: &str, text: &str) {
        self.record(&format!("The agent was given:\n{}", indented(given)));
        assert!(given.contains(text), "{text:?} did not arrive");
        self.linger(READING);
    }

    /// Ends the story, and waits for a viewer to leave.
    pub fn close(mut self, agent: &Pane, moral: &str) {
        if self.viewer.is_none() {
            self.record(&format!("\n# The agent's pane:\n{}", indented(&agent.history())));
        }
        self.viewer.iter().for_each(Viewer::release);
        self.caption(moral);
        if let Some(viewer) = self.viewer.take() {
            viewer.client.join().unwrap();
        }
    }

    fn record(&self, text: &str) {
        match self.viewer {
            Some(_) => self.transcript.borrow_mut().extend([text, "\n"]),
            None => println!("{text}"),
        }
    }

    /// Gives a viewer time to read.
    fn linger(&self, time: Duration) {
        if self.viewer.is_some() {
            thread::sleep(time);
        }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // The viewer is still here only if the story failed. Give them their terminal back.
        if let Some(viewer) = self.viewer.take() {
            viewer.release();
            self.shell.tmux().cmd(&["detach-client"]).run();
            let _ = viewer.client.join();
            self.transcript
                .get_mut()
                .push_str("\nThe demo failed here. `scripts/demo | cat` says why.\n");
        }
        print!("{}", self.transcript.get_mut());
    }
}

/// A person at a terminal, attached to the private server.
struct Viewer {
    client: JoinHandle<()>,
    is_over: Arc<AtomicBool>,
}

impl Viewer {
    fn attach(tmux: &Tmux) -> Self {
        let settings = [
            ("prefix", "None"),
            ("status-position", "top"),
            ("status-style", "bg=blue,fg=brightwhite,bold"),
            ("status-left", ""),
            ("status-left-length", "200"),
            ("status-right", "q quits "),
            ("window-status-current-format", ""),
            ("pane-border-status", "top"),
            ("pane-border-format", " #{?@role,#{@role},you} "),
        ];
        for (option, value) in settings {
            tmux.run(&["set-option", "-g", option, value]);
        }
        // Any other key would land in the middle of a command that is being typed.
        tmux.run(&["bind-key", "-n", "Any", "refresh-client"]);
        for key in ["q", "C-c", "Escape"] {
            tmux.run(&["bind-key", "-n", key, "detach-client"]);
        }

        let mut attach = tmux.cmd(&["attach-session"]).into_std();
        attach
            .envs(std::env::vars_os().filter(|(name, _)| name.to_string_lossy().contains("TERM")));
        let mut attached = attach.spawn().unwrap();
        let is_over = Arc::new(AtomicBool::new(false));
        let client = thread::spawn({
            let is_over = is_over.clone();
            move || {
                let status = attached.wait().unwrap();
                // They left early. The world's janitor clears up.
                if !is_over.load(Ordering::Relaxed) {
                    std::process::exit(status.code().unwrap_or(1));
                }
            }
        });
        wait_until("the terminal to attach", || !tmux.run(&["list-clients"]).is_empty());
        Self { client, is_over }
    }

    /// From here on, leaving does not cut the program short.
    fn release(&self) {
        self.is_over.store(true, Ordering::Relaxed);
    }
}

fn indented(text: &str) -> String {
    let lines = text.lines().map(|line| format!("    {line}").trim_end().to_owned());
    let mut lines: Vec<_> = lines.collect();
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    lines.join("\n")
}
