//! Binds taskpost's keys and adds its status segment in a running tmux server, and plans the line
//! of configuration that does so in later servers.

use super::toast::{literal, toast};
use crate::install::{Locations, Plan};
use crate::mux::{Server, TmuxError};
use crate::report::{Result, Warning};

/// The name by which `taskpost install` knows tmux.
pub const NAME: &str = "tmux";

/// The tmux option that contains taskpost's path. The segment's `#(…)` command reads the path from
/// here, because a `)` in a path written there directly would end the command.
const PROGRAM_OPTION: &str = "@taskpost-program";
/// The tmux option that contains the segment, for use in any format.
const SEGMENT_OPTION: &str = "@taskpost-segment";
/// The tmux option that a user sets to `off` to keep the segment out of `status-right`.
const PLACEMENT_OPTION: &str = "@taskpost-status";
const OFF: &str = "off";

/// tmux 3.3a cuts `status-right` at 40 columns by default, and its default text already fills them.
/// The limit is raised to this, so that the segment does not push that text out.
const STATUS_RIGHT_LENGTH: u32 = 100;

struct Key {
    option: &'static str,
    default: &'static str,
    /// Shown by `prefix ?`.
    description: &'static str,
    /// The flags for `display-popup`.
    popup: &'static str,
    /// The arguments of `taskpost tmux` that the popup runs.
    arguments: &'static str,
}

/// `-EE` keeps a popup open after a failure, so that its message can be read.
const KEYS: [Key; 2] = [
    Key {
        option: "@taskpost-steer-key",
        default: "S",
        description: "Steer the agent in this pane (taskpost)",
        popup: "-EE -w 90% -h 3 -y S",
        arguments: "steer #{q:pane_id} #{q:client_name}",
    },
    Key {
        option: "@taskpost-board-key",
        default: "B",
        description: "Open the board (taskpost)",
        // The board draws its own borders, so `-B` removes the popup's. tmux 3.2 lacks that flag.
        popup: "-EE #{?#{>=:#{version},3.3},-B,} -w 100% -h 100% -d '##{pane_current_path}'",
        arguments: "board #{pane_pid}",
    },
];

/// The plan for `install tmux`: one line in the configuration file that tmux reads last.
pub fn plan(locations: &Locations) -> Plan {
    let folder = locations.folder("XDG_CONFIG_HOME", ".config").join("tmux");
    let file = Some(folder.join("tmux.conf")).filter(|file| file.exists());
    let file = file.unwrap_or_else(|| locations.home.join(".tmux.conf"));
    let command = literal(&format!("{} tmux setup", quoted(&locations.taskpost)));
    let [steer, board] = KEYS.map(|key| key.default);
    Plan::new(NAME, &folder).text_block(file, format!("run-shell {}", quoted(&command))).manual_step(format!(
        "restart tmux, or run `taskpost tmux setup` in it; then prefix {steer} steers the agent \
         in a pane, and prefix {board} opens the board"
    ))
}

/// Sets up the current server, and returns a warning for each key that could not be bound. Running
/// it again changes nothing, unless an option has changed.
pub fn setup(program: &str) -> Result<Vec<Warning>> {
    let tmux = Tmux(Server::current());
    tmux.unbind_taskpost_keys()?;
    let mut left_out = Vec::new();
    for key in &KEYS {
        left_out.extend(tmux.bind(key, program)?);
    }
    tmux.place_segment(program)?;
    if !left_out.is_empty() {
        toast(None, &left_out.iter().map(Warning::on_one_line).collect::<Vec<_>>().join("; "));
    }
    Ok(left_out)
}

/// Quotes `text` as one word for the shell, or for tmux, which reads quotes the same way. Only a
/// NUL cannot be quoted, and no path contains one.
fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into()
}

struct Tmux(Server);

impl Tmux {
    fn run(&self, arguments: &[&str]) -> Result<String, TmuxError> {
        let output = self.0.run(arguments)?;
        let output = output.ok_or_else(|| TmuxError::Failed("no server is running".into()))?;
        Ok(output.trim_end_matches('\n').into())
    }

    fn option(&self, name: &str) -> Result<String, TmuxError> {
        self.run(&["show-options", "-gqv", name])
    }

    /// Removes the bindings of an earlier setup, which are recognised by their descriptions.
    /// Otherwise `bind` would take them for the user's own, and a changed key would stay bound.
    fn unbind_taskpost_keys(&self) -> Result<(), TmuxError> {
        for line in self.run(&["list-keys", "-N", "-P", "", "-T", "prefix"])?.lines() {
            if let Some(key) = KEYS.iter().find_map(|key| line.strip_suffix(key.description)) {
                self.run(&["unbind-key", "--", key.trim()])?;
            }
        }
        Ok(())
    }

    fn bind(&self, key: &Key, program: &str) -> Result<Option<Warning>, TmuxError> {
        let Key { option, default, description, popup, arguments } = key;
        let chosen = self.option(option)?;
        let name = match chosen.as_str() {
            OFF => return Ok(None),
            "" => default,
            name => name,
        };
        let remedy = format!("choose another with `set -g {option} KEY`");
        if self.run(&["list-keys", "-T", "prefix", "--", name]).is_ok_and(|it| !it.is_empty()) {
            return Ok(Some(
                Warning::new(format!("prefix {name} is bound already, and is left alone"))
                    .with_hint(remedy),
            ));
        }
        // tmux 3.3a does not expand formats in a popup's command, so `run-shell -C` expands them
        // first.
        let command =
            format!("display-popup {popup} {} tmux {arguments}", literal(&quoted(program)));
        let bound =
            self.run(&["bind-key", "-N", description, "--", name, "run-shell", "-C", &command]);
        let warning = |error| Warning::new(format!("prefix {name} cannot be bound: {error}"));
        Ok(bound.err().map(|error| warning(error).with_hint(remedy)))
    }

    fn place_segment(&self, program: &str) -> Result<(), TmuxError> {
        self.run(&["set-option", "-g", PROGRAM_OPTION, program])?;
        let job = format!("#(#{{q:{PROGRAM_OPTION}}} tmux segment #{{pane_pid}})");
        self.run(&["set-option", "-g", SEGMENT_OPTION, &job])?;

        let is_placed = self.run(&["show-options", "-g"])?.contains(&format!("E:{SEGMENT_OPTION}"));
        if is_placed || self.option(PLACEMENT_OPTION)? == OFF {
            return Ok(());
        }
        // tmux itself puts the segment in front of `status-right`, so that the user's own format
        // never has to be quoted for a command.
        let joined = format!("##{{E:{SEGMENT_OPTION}}}#{{status-right}}");
        self.run(&["set-option", "-gF", "status-right", &joined])?;
        let length = self.option("status-right-length")?.parse().unwrap_or(0);
        if (1..STATUS_RIGHT_LENGTH).contains(&length) {
            self.run(&[
                "set-option",
                "-g",
                "status-right-length",
                &STATUS_RIGHT_LENGTH.to_string(),
            ])?;
        }
        Ok(())
    }
}
