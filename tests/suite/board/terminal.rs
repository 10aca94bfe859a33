//! The bytes that reach the terminal, and the state in which it is left.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rexpect::session::{PtySession, spawn_command};

use super::*;

/// The board on a bare terminal, between two readings of that terminal's settings.
fn on_terminal(place: impl Place) -> PtySession {
    let script = r#"stty rows 24 cols 80; echo "before $(stty -g)."
                    sh -c 'echo "pid $$."; exec taskpost board'
                    echo "status $?, after $(stty -g).""#;
    let command = place.cmd("sh", &["-c", script]).env("TERM", "xterm-256color").into_std();
    spawn_command(command, Some(PATIENCE.as_millis() as u64)).unwrap()
}

fn value_after(terminal: &mut PtySession, label: &str) -> String {
    terminal.exp_string(label).unwrap();
    terminal.exp_string(".").unwrap()
}

fn press(terminal: &mut PtySession, keys: &str) {
    terminal.send(keys).unwrap();
    terminal.flush().unwrap();
}

#[test]
fn the_terminal_is_restored_however_the_board_is_left() {
    let repo = shop();
    for keys in [Some("q"), Some("\x03"), None] {
        let mut terminal = on_terminal(&repo);
        let before = value_after(&mut terminal, "before ");
        let pid = value_after(&mut terminal, "pid ").parse().unwrap();
        assert!(terminal.exp_string("keys").unwrap().contains("\x1b[?1049h"));
        match keys {
            Some(keys) => press(&mut terminal, keys),
            None => kill(Pid::from_raw(pid), Signal::SIGTERM).unwrap(),
        }
        let last = terminal.exp_string("status 0,").unwrap();
        for (what, code) in [("paste", "?2004l"), ("cursor", "?25h"), ("screen", "?1049l")] {
            assert!(last.contains(&format!("\x1b[{code}")), "{what} after {keys:?}: {last:?}");
        }
        assert_eq!(value_after(&mut terminal, "after "), before, "after {keys:?}");
    }
}

#[test]
fn no_control_character_in_a_task_or_a_note_reaches_the_terminal() {
    let nasty = "\x1b]0;owned\x07 \u{9b}2J \u{202e}";
    let text = format!("---\nstatus: \"\\e]0;a\"\nlabels: [\"\\e]0;b\"]\n---\n{nasty} text-end\n");
    let repo =
        World::new().repo("shop").file(&format!("aitasks/t1_{nasty}.md"), text).legacy_layout();
    send(&repo, "2", "1", &format!("{nasty} note-end"));

    let mut terminal = on_terminal(&repo);
    let mut output = terminal.exp_string("note-end").unwrap();
    press(&mut terminal, "\t\t");
    output += &terminal.exp_string("text-end").unwrap();
    press(&mut terminal, "q");
    output += &terminal.exp_eof().unwrap();
    // The session reads each byte as a character.
    let bytes: Vec<_> = output.chars().map(|byte| byte as u8).collect();
    let output = String::from_utf8(bytes).unwrap();
    assert!(output.contains("\u{fffd}]0;owned"), "{output:?}");
    assert!(
        !output.contains(['\x07', '\u{9b}', '\u{202e}']) && !output.contains("\x1b]"),
        "{output:?}"
    );
}

#[test]
fn no_color_leaves_the_same_words_without_colour() {
    let repo = shop();
    let _agent = agent_on(&repo, "1");
    send(&repo, "2", "1", "hello");
    let [plain, coloured] = ["1", ""].map(|value| {
        let board = board(repo.here().env("NO_COLOR", value), &[]);
        let words = board.wait_until("all", |it| it.contains("working") && it.contains("fresh"));
        let styled = board.tmux().run(&["capture-pane", "-ep", "-t", board.id()]);
        let codes = styled.split("\x1b[").skip(1).filter_map(|code| code.split_once('m'));
        let mut numbers = codes.flat_map(|(codes, _)| codes.split(';'));
        (words, numbers.any(|number| matches!(number.parse(), Ok(30..=38 | 40..=48 | 90..))))
    });
    assert_eq!(plain.0, coloured.0);
    assert_eq!((plain.1, coloured.1), (false, true));
}

#[test]
fn every_view_survives_any_size() {
    let repo = shop();
    send(&repo, "2", "1", "hello");
    let board = board(&repo, &[]);
    let resize = |[x, y]: [&str; 2]| {
        board.tmux().run(&["resize-window", "-t", board.id(), "-x", x, "-y", y]);
    };
    for (keys, view) in [("", "hello"), ("?", "any key"), ("d/", "Commands"), ("h", "History")] {
        board.type_text(&format!("k{keys}"));
        board.wait_for(view);
        [["2", "2"], ["200", "3"], ["9", "60"], ["30", "8"], ["80", "24"]]
            .into_iter()
            .for_each(resize);
        board.wait_until(view, |screen| screen.contains(view) && screen.lines().count() == 24);
        while !board.screen().contains("q quit") {
            let before = board.screen();
            board.keys(&["Escape"]);
            board.wait_until("a change", |screen| screen != before);
        }
    }
}

/// A board that polled, or that set off its own file events, would never be seen at rest.
#[cfg(target_os = "linux")]
#[test]
fn an_idle_board_does_not_wake() {
    let repo = shop();
    let (_agent, dead) = (agent_on(&repo, "1"), agent_on(&repo, "2"));
    send(&repo, "2", "1", "see src/main.txt:1");
    dead.kill();
    let board = board(&repo, &[]);
    board.wait_for("fresh");
    let switches = || {
        let threads = format!("/proc/{}/task/*/status", board.pid());
        repo.sh(&format!("cat {threads} | grep ctxt_switches")).run().stdout
    };
    wait_until("two seconds in which no thread of the board runs", || {
        let before = switches();
        std::thread::sleep(std::time::Duration::from_secs(2));
        !before.is_empty() && switches() == before
    });
}

#[test]
fn a_closed_terminal_ends_the_board() {
    let board = board(shop(), &[]);
    let process = taskpost::internals::process::Process::find(board.pid()).unwrap();
    board.tmux().run(&["kill-pane", "-t", board.id()]);
    wait_until("the board to end", || !process.is_alive());
}

#[test]
fn what_cannot_be_shown_is_refused_with_a_remedy() {
    let repo = shop();
    repo.taskpost(&["board"]).fails().err_has("needs a terminal").err_has("taskpost list");
    repo.taskpost(&["board", "9"]).fails().err_has("there is no task 9");
    repo.world().repo("new").code_only().taskpost(&["board"]).fails().err_has("taskpost init");
}
