//! Draws the open task's notes, as threads.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Block;

use super::pieces::{cursor, draw_page, marked, when, with_hint, wrap};
use crate::gate::frame;
use crate::ops::notes::note_state::NoteState;
use crate::ops::notes::thread::ThreadNote;
use crate::ops::staleness::{Level, Staleness};
use crate::ui::board::app::{App, Focus};
use crate::ui::board::open::Open;
use crate::ui::widgets::style::{ACCENT, BAD, BOLD, DIM, GOOD, NOTICE, PLAIN};

pub fn draw(frame: &mut Frame, area: Rect, block: Block, app: &mut App) {
    let inner = block.inner(area);
    frame.render_widget(block, area);
    let Some(open) = &mut app.open else { return };
    if open.notes.width != Some(inner.width) {
        lay_out(open, inner.width);
        open.notes.height = inner.height.into();
        if let Some(span) = open.spans.get(open.cursor) {
            let view = open.notes.in_view();
            if span.start > view.start || span.end <= view.start {
                open.notes.reveal(span);
            }
        }
    }
    draw_page(frame, inner, &mut open.notes);

    let selected = open.spans.get(open.cursor).cloned().unwrap_or_default();
    for (row, line) in inner.rows().zip(open.notes.in_view()) {
        if selected.contains(&line) {
            frame.render_widget(cursor(app.focus == Focus::Notes), Rect { width: 1, ..row });
        }
    }
}

fn lay_out(open: &mut Open, columns: u16) {
    let width = usize::from(columns);
    let (mut lines, mut spans) = (Vec::new(), Vec::new());
    for thread in &open.contents.threads {
        if !lines.is_empty() {
            lines.push(Line::default());
        }
        for (place, thread_note) in thread.iter().enumerate() {
            let start = lines.len();
            lines.extend(note_lines(open, thread_note, place > 0, width));
            spans.push(start..lines.len());
        }
    }
    if let Some(problem) = &open.problem {
        lines.extend(with_hint(" ", &problem.into(), BAD, width));
    } else if lines.is_empty() {
        lines.push(Line::styled(" No notes yet. n sends one.", DIM));
    }
    for line in &open.contents.malformed_lines {
        let text = format!("the block at line {line} is not valid, and is ignored");
        lines.extend(marked(" ! ", &text, NOTICE, width));
    }
    (open.notes.lines, open.notes.width, open.spans) = (lines, Some(columns), spans);
}

fn note_lines(
    open: &Open,
    thread_note: &ThreadNote,
    is_answer: bool,
    width: usize,
) -> Vec<Line<'static>> {
    let (lead, margin) = if is_answer { (" ↳ ", "   ") } else { (" ", " ") };
    let mut lines = vec![header(open, thread_note, lead)];

    // The vertical line keeps a body from passing for a header. A reply's first line, `Re: ID`, is
    // skipped, because its place in the thread shows what it answers.
    let style = if thread_note.state == NoteState::Acknowledged { DIM } else { PLAIN };
    let rule = Span::styled(format!("{margin}│ "), DIM);
    let body = thread_note.note.body.lines().skip(usize::from(is_answer));
    for line in body.flat_map(|line| wrap(line, width.saturating_sub(rule.width()))) {
        lines.push(Line::from(vec![rule.clone(), Span::styled(line, style)]));
    }
    // Every note's base falls behind in time, so that alone is mentioned only for unread notes.
    let matters =
        |staleness: &&Staleness| open.is_unread(thread_note) || staleness.level != Level::Older;
    if let Some(staleness) = open.staleness.get(&thread_note.note.id).filter(matters) {
        let style = if staleness.level == Level::Stale { NOTICE } else { DIM };
        let mark = format!("{margin}~ ");
        lines.extend(staleness.sentences.iter().flat_map(|it| marked(&mark, it, style, width)));
    }
    lines
}

fn header(open: &Open, thread_note: &ThreadNote, lead: &'static str) -> Line<'static> {
    let ThreadNote { note, state, to, .. } = thread_note;
    let who = match *to == open.task {
        true => format!("from {}", frame::sender(note)),
        false => format!("to {}", to.marker()),
    };
    let state_style = match state {
        NoteState::Stored | NoteState::Queued => ACCENT,
        NoteState::Injected => GOOD,
        NoteState::Acknowledged => DIM,
    };
    let mut spans = vec![
        Span::styled(lead, DIM),
        Span::styled(who, if open.is_unread(thread_note) { BOLD } else { PLAIN }),
        Span::styled(format!("  {state}"), state_style),
    ];
    match open.staleness.get(&note.id).map(|staleness| staleness.level) {
        Some(Level::Stale) => spans.push(Span::styled("  stale", NOTICE.bold())),
        Some(Level::Fresh) => spans.push(Span::styled("  fresh", DIM)),
        Some(Level::Older) => spans.push(Span::styled("  older", DIM)),
        Some(Level::Unknown) | None => {}
    }
    let time = note.at.parse().map_or_else(|_| note.at.clone(), when);
    spans.push(Span::styled(format!("  {time}  {}", note.id.short()), DIM));
    spans.into()
}
