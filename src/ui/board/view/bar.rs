//! Draws the bottom of the board: the prompt bar with its completions, and below it the foot, which
//! shows messages or else the keys that apply.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Row, Table, TableState};

use super::pieces::{cursor, pane, with_hint};
use crate::ui::board::app::{App, Focus, Mode};
use crate::ui::board::message::{Message, Tone};
use crate::ui::board::prompt::{Prompt, Purpose};
use crate::ui::widgets::style::{ACCENT, BAD, BOLD, DIM, GOOD, NOTICE, PERSONAL};

/// The foot shows only this many of the latest messages, so that they cannot fill the screen.
const MAX_MESSAGES: usize = 3;

const MAX_COMPLETION_ROWS: usize = 7;

/// Pairs of a key and what it does.
type Hints = &'static [(&'static str, &'static str)];

pub fn draw(frame: &mut Frame, area: Rect, app: &App) {
    match (&app.mode, &app.drafting) {
        (Mode::Filter(field), _) => {
            let label = Span::styled("  filter › ", ACCENT.bold());
            let placeholder = "words of an id, title, status, label or agent; live; unread";
            field.draw(frame, area, label.into(), placeholder);
        }
        (Mode::Prompt(prompt), _) => {
            let (label, placeholder) = label(prompt);
            prompt.field.draw(frame, area, label, placeholder);
            draw_completions(frame, area, prompt);
        }
        (_, Some(drafting)) => {
            let text = format!("  draft › a model is writing {}…", drafting.task.marker());
            frame.render_widget(Line::styled(text, ACCENT), area);
        }
        (_, None) => {
            let text = "  draft › d has a model rewrite this task, h shows its history";
            frame.render_widget(Line::styled(text, DIM), area);
        }
    }
}

/// The bar's label, and the placeholder that it shows while it is empty.
fn label(prompt: &Prompt) -> (Line<'static>, &'static str) {
    let task = prompt.task.marker();
    let advises =
        if prompt.urgent { "wakes an idle agent" } else { "reaches its agent at the next step" };
    let (label, style, placeholder) = match &prompt.purpose {
        Purpose::Send => (format!("note to {task}"), ACCENT, advises),
        Purpose::Reply { to, .. } => (format!("reply to {to} as {task}"), ACCENT, advises),
        Purpose::Steer => (format!("steer {task}"), PERSONAL, "replaces its next tool call"),
        Purpose::Guide => (format!("guide {task}"), PERSONAL, "waits for the end of its turn"),
        Purpose::Draft => {
            (format!("draft {task}"), ACCENT, "what to change; / for commands, # for tasks")
        }
    };
    let urgent = if prompt.urgent { "urgent " } else { "" };
    let spans = [
        Span::styled(format!("  {urgent}"), NOTICE.bold()),
        Span::styled(format!("{label} › "), style.bold()),
    ];
    (Line::from_iter(spans), placeholder)
}

fn draw_completions(frame: &mut Frame, bar: Rect, prompt: &Prompt) {
    let completions = &prompt.completions;
    let Some(word_width) = completions.iter().map(|it| Span::raw(&it.word).width()).max() else {
        return;
    };
    let height = (completions.len().min(MAX_COMPLETION_ROWS) as u16 + 2).min(bar.y);
    let area = Rect { y: bar.y - height, height, ..bar };
    let rows =
        completions.iter().map(|it| Row::new([Span::raw(&it.word), Span::styled(&it.about, DIM)]));
    let widths = [Length((word_width as u16).min(bar.width / 2)), Fill(1)];
    let title = if completions[0].word.starts_with('/') { "Commands" } else { "Tasks" };
    let table = Table::new(rows, widths).column_spacing(2).block(pane(title, true));
    let table = table.highlight_symbol(cursor(true)).row_highlight_style(BOLD);
    frame.render_widget(Clear, area);
    frame.render_stateful_widget(table, area, &mut TableState::new().with_selected(prompt.chosen));
}

pub fn foot(app: &App, width: u16) -> Vec<Line<'static>> {
    if app.messages.is_empty() {
        return vec![hint_line(hints(app), width.into())];
    }
    let latest = &app.messages[app.messages.len().saturating_sub(MAX_MESSAGES)..];
    latest.iter().flat_map(|message| message_lines(message, width.into())).collect()
}

fn message_lines(Message { tone, body, unsent }: &Message, width: usize) -> Vec<Line<'static>> {
    let (mark, style) = match tone {
        Tone::Busy => ("  ", DIM),
        Tone::Done => ("✓ ", GOOD),
        Tone::Warning => ("! ", NOTICE),
        Tone::Failure => ("✗ ", BAD),
    };
    let mut lines = with_hint(mark, body, style, width);
    lines
        .extend(unsent.as_ref().map(|_| Line::styled("  ↑ in the bar brings your text back", DIM)));
    lines
}

fn hints(app: &App) -> Hints {
    match &app.mode {
        Mode::Filter(_) => &[("↑↓", "move"), ("Enter", "keep the filter"), ("Esc", "clear it")],
        Mode::Prompt(prompt) if !prompt.completions.is_empty() => {
            &[("↑↓", "choose"), ("Tab", "complete"), ("Esc", "close")]
        }
        Mode::Prompt(prompt) => match prompt.purpose {
            Purpose::Send | Purpose::Reply { .. } => {
                &[("Enter", "send"), ("Tab", "urgent"), ("Ctrl-J", "new line"), ("Esc", "cancel")]
            }
            Purpose::Steer => &[("Enter", "queue"), ("Tab", "guide instead"), ("Esc", "cancel")],
            Purpose::Guide => &[("Enter", "queue"), ("Tab", "steer instead"), ("Esc", "cancel")],
            Purpose::Draft => &[("Enter", "draft"), ("↑", "earlier prompts"), ("Esc", "cancel")],
        },
        Mode::Versions(_) => {
            &[("↑↓", "choose"), ("PgDn", "read on"), ("Enter", "revert to it"), ("Esc", "close")]
        }
        Mode::Help => &[("any key", "closes this")],
        Mode::Browse if app.drafting.is_some() => &[("Esc", "cancel the draft"), ("?", "keys")],
        Mode::Browse => match app.focus {
            Focus::Tasks => &[
                ("/", "filter"),
                ("n", "note"),
                ("s", "steer"),
                ("g", "guide"),
                ("p", "pause"),
                ("o", "jump"),
                ("q", "quit"),
                ("Tab", "notes"),
                ("r", "reply"),
                ("a", "acknowledge"),
                ("?", "keys"),
            ],
            Focus::Notes => &[
                ("r", "reply"),
                ("a", "acknowledge"),
                ("A", "all"),
                ("n", "note"),
                ("Tab", "text"),
                ("Esc", "back"),
                ("?", "keys"),
            ],
            Focus::Text => &[("↑↓", "scroll"), ("Esc", "back"), ("?", "keys")],
        },
    }
}

/// A line with as many key hints as fit. The last hint is kept when others are dropped.
fn hint_line(hints: Hints, width: usize) -> Line<'static> {
    let spans = |(key, does): &(&str, &str)| {
        [Span::styled(format!("  {key} "), ACCENT.bold()), Span::styled(does.to_string(), DIM)]
    };
    let line =
        |count: usize| Line::from_iter(hints[..count].iter().chain(hints.last()).flat_map(spans));
    (0..hints.len()).rev().map(line).find(|line| line.width() <= width).unwrap_or_default()
}
