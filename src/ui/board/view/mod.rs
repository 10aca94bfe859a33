//! Draws the board. From top to bottom it has the list and the open task's heading (`tasks`), that
//! task's `notes` and `text`, and the prompt bar and the foot (`bar`). `help` is drawn over them,
//! and `pieces` has what they share.

mod bar;
mod help;
mod notes;
mod pieces;
mod tasks;
mod text;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span, Text};

use self::pieces::{WIDE, pane};
use super::app::{App, Focus, Mode};
use super::prompt::Purpose;
use crate::ui::widgets::style::DIM;

pub fn draw(frame: &mut Frame, app: &mut App) {
    let area = frame.area();
    let (foot, heading) = (bar::foot(app, area.width), tasks::heading(app, area.width));
    // The list gets less room while the focus is in the open task.
    let share = if app.focus == Focus::Tasks { area.height * 2 / 5 } else { area.height / 4 };
    let rows = u16::try_from(app.list.tasks().len()).unwrap_or(u16::MAX).max(1);
    let heights = [
        Length(rows.saturating_add(tasks::FRAME_HEIGHT).min(share.max(tasks::FRAME_HEIGHT + 2))),
        Length(heading.len() as u16),
        Fill(1),
        Length(1),
        Length(foot.len() as u16),
    ];
    let [list, above, task, prompt, below] = area.layout(&Layout::vertical(heights));

    tasks::draw(frame, list, app);
    frame.render_widget(Text::from(heading), above);
    draw_task(frame, task, app);
    frame.render_widget(Text::from(foot), below);
    bar::draw(frame, prompt, app);
    if matches!(app.mode, Mode::Help) {
        help::draw(frame);
    }
}

fn draw_task(frame: &mut Frame, area: Rect, app: &mut App) {
    if let Mode::Versions(versions) = &mut app.mode {
        return text::draw_versions(frame, area, versions);
    }
    let count = app.open.as_ref().map_or(0, |open| open.thread_notes().count());
    let notes_title = if count == 0 { "Notes".into() } else { format!("Notes {count}") };
    let [in_notes, in_text] = [Focus::Notes, Focus::Text].map(|focus| app.focus == focus);
    if area.width >= WIDE {
        let [left, right] = area.layout(&Layout::horizontal([Fill(3), Fill(2)]));
        notes::draw(frame, left, pane(notes_title, in_notes), app);
        return text::draw(frame, right, pane("Text", in_text), app);
    }
    let behind = |title: &str| Line::from(Span::styled(format!(" {title} (Tab) "), DIM));
    let asks_for_draft =
        matches!(&app.mode, Mode::Prompt(it) if matches!(it.purpose, Purpose::Draft));
    if in_text || asks_for_draft || !(in_notes || app.has_notes()) {
        text::draw(frame, area, pane("Text", in_text).title(behind(&notes_title)), app);
    } else {
        notes::draw(frame, area, pane(notes_title, in_notes).title(behind("Text")), app);
    }
}
