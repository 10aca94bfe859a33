//! A private tmux server and its panes.

use std::fs;
use std::path::PathBuf;

use nix::sys::signal::Signal;
use taskpost::internals::process::Process;

use super::wait::{PATIENCE, poll};
use super::{Cmd, Place, Spot, World, wait_until, world};

const SIZE: [&str; 4] = ["-x", "140", "-y", "50"];

/// A server, which starts with its first pane and ends with its world at the latest.
#[derive(Clone)]
pub struct Tmux {
    world: World,
    name: String,
}

impl Tmux {
    pub(super) fn new(world: &World, name: &str) -> Self {
        Self { world: world.clone(), name: name.into() }
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// Any tmux command, aimed at this server.
    pub fn cmd(&self, args: &[&str]) -> Cmd {
        self.world.expect_residents();
        self.world.cmd("tmux", &["-u", "-f", "/dev/null", "-L", &self.name]).args(args)
    }

    /// Runs a tmux command, which must succeed. Gives its stdout without the last newline.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        self.cmd(args).ok().stdout.trim_end_matches('\n').to_owned()
    }

    pub fn socket(&self) -> PathBuf {
        self.run(&["display-message", "-p", "#{socket_path}"]).into()
    }

    /// Runs `command` as the process of a new pane, 140 by 50, in a session of its own.
    #[track_caller]
    pub fn open(&self, command: Cmd) -> Pane {
        self.open_with(&[&["new-session"], &SIZE[..]].concat(), command)
    }

    /// An interactive shell with the prompt `$ `.
    pub fn shell(&self, place: impl Place) -> Pane {
        let pane = self.open(place.cmd("bash", &["--norc", "--noprofile"]).env("PS1", "$ "));
        pane.wait_for("$");
        pane
    }

    /// Like [`Tmux::open`], by any tmux command that makes a pane, such as `split-window`.
    #[track_caller]
    pub fn open_with(&self, tmux_args: &[&str], command: Cmd) -> Pane {
        // A script, because tmux would split the command at any word that ends in `;`.
        let script = self.world.scratch_file("sh");
        fs::write(&script, command.exec_line()).unwrap();
        let format = "#{pane_id} #{pane_pid} #{socket_path},#{pid},0";
        let made =
            self.cmd(tmux_args).args(&["-d", "-P", "-F", format, "/bin/sh"]).arg(script).ok();
        let [id, pid, server] = made.stdout.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("tmux described no pane\n{made}")
        };
        Pane { tmux: self.clone(), id: id.into(), pid: pid.parse().unwrap(), server: server.into() }
    }

    /// Ends the server and its panes' processes. The next pane starts a new one, from `%0`.
    pub fn kill(&self) {
        let pids = self.run(&["list-panes", "-a", "-F", "#{pid} #{pane_pid}"]);
        let find = |pid: &str| Process::find(pid.parse().unwrap());
        let processes: Vec<_> = pids.split_whitespace().filter_map(find).collect();
        self.run(&["kill-server"]);
        wait_until("the tmux server to end", || !processes.iter().any(Process::is_alive));
    }
}

#[derive(Clone)]
pub struct Pane {
    tmux: Tmux,
    id: String,
    pid: u32,
    /// The value of `$TMUX`.
    server: String,
}

impl Pane {
    /// Such as `%0`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The pid of the command that the pane was opened with.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn tmux(&self) -> &Tmux {
        &self.tmux
    }

    /// `place` with the variables that tmux gives a command typed in this pane.
    pub fn around(&self, place: impl Place) -> Spot {
        place.here().env("TMUX", &self.server).env("TMUX_PANE", &self.id)
    }

    /// Expands a tmux format, such as `#{pane_in_mode}`.
    pub fn format(&self, format: &str) -> String {
        self.tmux.run(&["display-message", "-p", "-t", &self.id, format])
    }

    /// The visible text, with wrapped lines joined. Of a pane that is gone, tmux's complaint.
    pub fn screen(&self) -> String {
        self.capture(&[])
    }

    /// The screen and all that has scrolled off it.
    pub fn history(&self) -> String {
        self.capture(&["-S", "-"])
    }

    fn capture(&self, options: &[&str]) -> String {
        let ran = self.tmux.cmd(&["capture-pane", "-p", "-J", "-t", &self.id]).args(options).run();
        let lines: Vec<_> =
            ran.stdout.lines().chain(ran.stderr.lines()).map(str::trim_end).collect();
        lines.join("\n").trim_end().to_owned()
    }

    /// Waits for `text` to show, and gives that screen.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(&format!("{text:?}"), |screen| screen.contains(text))
    }

    /// Waits for these to show together. A frame arrives in pieces, so one may show without the rest.
    #[track_caller]
    pub fn wait_for_all(&self, texts: &[&str]) {
        self.wait_until(&format!("{texts:?}"), |screen| texts.iter().all(|it| screen.contains(it)));
    }

    /// Waits for a screen that passes `check`, and gives it.
    #[track_caller]
    pub fn wait_until(&self, what: &str, check: impl Fn(&str) -> bool) -> String {
        let Some(screen) = poll(PATIENCE, || Some(self.screen()).filter(|s| check(s))) else {
            panic!("gave up waiting for {what}; pane {} shows:\n{}", self.id, self.screen())
        };
        screen
    }

    /// Presses keys by their tmux names, such as `Enter`, `Escape` or `C-c`.
    pub fn keys(&self, keys: &[&str]) {
        self.tmux.cmd(&["send-keys", "-t", &self.id]).args(keys).ok();
    }

    /// Sends `text` as plain keystrokes.
    pub fn type_text(&self, text: &str) {
        self.send_buffer(text, &[]);
    }

    /// Sends `text` as a bracketed paste.
    pub fn paste(&self, text: &str) {
        self.send_buffer(text, &["-p"]);
    }

    /// Types `line` and presses Enter.
    pub fn enter(&self, line: &str) {
        self.type_text(line);
        self.keys(&["Enter"]);
    }

    fn send_buffer(&self, text: &str, options: &[&str]) {
        let load = ["load-buffer", "-b", &self.id, "-", ";"];
        let paste = ["paste-buffer", "-d", "-b", &self.id, "-t", &self.id];
        self.tmux.cmd(&load).args(&paste).args(options).stdin(text).ok();
    }

    /// Closes the pane and waits until its process is gone.
    pub fn kill(&self) {
        let process = Process::find(self.pid);
        self.tmux.run(&["kill-pane", "-t", &self.id]);
        if let Some(process) = process {
            world::signal(&process, Signal::SIGKILL);
            wait_until("the pane's process to end", || !process.is_alive());
        }
    }
}
