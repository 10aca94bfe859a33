//! Draws a task's text: the current one, a draft while it streams, or an earlier version.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Row, Table, TableState};

use super::pieces::{cursor, draw_page, marked, pane, when, wrap};
use crate::ops::drafting::Version;
use crate::report::text::{counted, one_line};
use crate::ui::board::app::App;
use crate::ui::board::draft_state::{Drafting, Versions};
use crate::ui::board::open::Page;
use crate::ui::widgets::style::{ACCENT, BAD, BOLD, DIM, NOTICE, PLAIN};

/// Longer text is cut, because it is wrapped on the thread that handles keys, and would delay them.
const MAX_SHOWN_BYTES: usize = 256 << 10;
const MAX_VERSION_ROWS: u16 = 8;

pub fn draw(frame: &mut Frame, area: Rect, block: Block, app: &mut App) {
    let inner = block.inner(area);
    frame.render_widget(block, area);
    let Some(open) = &mut app.open else { return };
    if let Some(drafting) = app.drafting.as_ref().filter(|drafting| drafting.task == open.task) {
        draw_page(frame, inner, &mut streamed(drafting, inner.width.into()));
    } else if let Some(problem) = &open.problem {
        let lines = marked(" ", &problem.to_string(), BAD, inner.width.into());
        draw_page(frame, inner, &mut Page { lines, ..Page::default() });
    } else {
        draw_markdown(frame, inner, &mut open.text, &open.contents.text);
    }
}

/// The draft so far, scrolled to its end.
fn streamed(drafting: &Drafting, width: usize) -> Page {
    let steps = drafting.steps.iter().flat_map(|step| marked(" · ", step, DIM, width));
    let lines = steps.chain(markdown(&format!("{}▍", drafting.reply), width)).collect();
    Page { lines, top: usize::MAX, ..Page::default() }
}

pub fn draw_versions(frame: &mut Frame, area: Rect, picker: &mut Versions) {
    let Versions { versions, cursor: at, preview, .. } = picker;
    let rows = (versions.len().min(MAX_VERSION_ROWS.into()) as u16).min(area.height / 3).max(1);
    let [above, below] = area.layout(&Layout::vertical([Length(rows + 2), Fill(1)]));

    let row = |(place, Version { number, cause, commit, content }): (usize, &Version)| {
        Row::new([
            Span::raw(format!("{number}{}", if place == 0 { " now" } else { "" })),
            Span::styled(commit.as_ref().map(|it| when(it.time)).unwrap_or_default(), DIM),
            Span::styled(counted(content.body().lines().count(), "line"), DIM),
            Span::raw(one_line(&cause.to_string(), area.width.into())),
        ])
    };
    let widths = [Length(7), Length(12), Length(10), Fill(1)];
    let table = Table::new(versions.iter().enumerate().map(row), widths);
    let table = table.block(pane("History", true)).highlight_symbol(cursor(true));
    let mut state = TableState::new().with_selected(*at);
    frame.render_stateful_widget(table.row_highlight_style(BOLD), above, &mut state);

    let Some(Version { number, content, .. }) = versions.get(*at) else { return };
    let block = pane(format!("Version {number}: {}", one_line(&content.title(), 50)), false);
    draw_markdown(frame, block.inner(below), preview, &content.body());
    frame.render_widget(block, below);
}

fn draw_markdown(frame: &mut Frame, inner: Rect, page: &mut Page, text: &str) {
    if page.width.replace(inner.width) != Some(inner.width) {
        page.lines = match text {
            "" => vec![Line::styled(" No text yet. d has a model draft it.", DIM)],
            text => markdown(text, inner.width.into()),
        };
    }
    draw_page(frame, inner, page);
}

/// Wraps Markdown source, and styles its headings and code. The markup stays visible.
fn markdown(text: &str, width: usize) -> Vec<Line<'static>> {
    let shown = &text[..text.floor_char_boundary(MAX_SHOWN_BYTES)];
    let (mut lines, mut in_code) = (Vec::new(), false);
    for line in shown.lines() {
        let is_fence = line.trim_start().starts_with("```");
        in_code ^= is_fence;
        let style = match line {
            _ if is_fence => DIM,
            _ if in_code => ACCENT,
            _ if line.starts_with('#') => BOLD,
            _ => PLAIN,
        };
        let wrapped = wrap(line, width.saturating_sub(1));
        lines.extend(wrapped.into_iter().map(|line| Line::styled(format!(" {line}"), style)));
    }
    if shown.len() < text.len() {
        let rest = format!("only the first {} KiB are shown", MAX_SHOWN_BYTES >> 10);
        lines.extend(marked(" … ", &rest, NOTICE, width));
    }
    lines
}
