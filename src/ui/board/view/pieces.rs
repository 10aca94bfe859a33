//! Pieces that several views are made of.

use std::fmt::Display;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, BorderType, Padding, Scrollbar, ScrollbarState};

use crate::report::Warning;
use crate::report::text::printable;
use crate::ui::board::open::Page;
use crate::ui::widgets::style::{ACCENT, DIM, PLAIN};

/// Marks the cursor's row, so that it shows without colour too.
const CURSOR: &str = "▌";
const TAB: &str = "    ";

/// A titled box, with a column for the cursor left free inside it.
pub fn pane(title: impl Display, focused: bool) -> Block<'static> {
    let (border, title_style) = if focused { (ACCENT, ACCENT.reversed()) } else { (DIM, PLAIN) };
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(border)
        .padding(Padding::right(1))
        .title(Span::styled(format!(" {title} "), title_style.bold().not_dim()))
}

pub fn cursor(focused: bool) -> Span<'static> {
    Span::styled(CURSOR, Style::reset().patch(if focused { ACCENT } else { DIM }))
}

/// Makes one line of untrusted text printable, and wraps it to `width` columns. Continuation lines
/// are indented past the line's own indent and list marker.
pub fn wrap(line: &str, width: usize) -> Vec<String> {
    let line = printable(line).replace('\t', TAB);
    let words = line.trim_start_matches([' ', '-', '*']);
    let indent = " ".repeat((line.len() - words.len()).min(width / 2));
    let options = textwrap::Options::new(width.max(2))
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .subsequent_indent(&indent);
    textwrap::wrap(&line, options).into_iter().map(String::from).collect()
}

/// Wraps a sentence that follows `mark`, with continuation lines indented by the mark's width.
pub fn marked(mark: &str, sentence: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    let indent = Span::raw(mark).width();
    let lines = sentence.lines().flat_map(|line| wrap(line, width.saturating_sub(indent)));
    let line = |(at, line)| {
        Line::styled(format!("{:indent$}{line}", if at == 0 { mark } else { "" }), style)
    };
    lines.enumerate().map(line).collect()
}

/// Draws the part of `page` that is in view in a box whose inside is `inner`.
pub fn draw_page(frame: &mut Frame, inner: Rect, page: &mut Page) {
    page.height = inner.height.into();
    page.top = page.top.min(page.lines.len().saturating_sub(page.height));
    frame.render_widget(Text::from(page.lines[page.in_view()].to_vec()), inner);
    scrollbar(frame, inner, page.top, page.lines.len());
}

/// Draws a scrollbar on a box's right border, if `total` rows do not fit in `rows`.
pub fn scrollbar(frame: &mut Frame, rows: Rect, top: usize, total: usize) {
    let hidden = total.saturating_sub(rows.height.into());
    let border = Rect { x: rows.right() + 1, width: 1, ..rows }.intersection(frame.area());
    if hidden > 0 && !border.is_empty() {
        let bar = Scrollbar::default().begin_symbol(None).end_symbol(None).track_symbol(None);
        let mut state = ScrollbarState::new(hidden + 1).position(top);
        frame.render_stateful_widget(bar.thumb_symbol("┃"), border, &mut state);
    }
}

/// Formats a moment in local time. An age such as "3m ago" would need a timer to stay true.
pub fn when(moment: Timestamp) -> String {
    let (then, now) = (moment.to_zoned_datetime(TimeZone::system()), ZonedDateTime::now());
    let format = match (then.year() == now.year(), then.date() == now.date()) {
        (_, true) => "%H:%M",
        (true, false) => "%b %-d %H:%M",
        (false, false) => "%Y-%m-%d",
    };
    then.strftime(format).to_string()
}

/// Lays out a warning after `mark`, with its hint below. A long text is cut, so that the hint stays
/// in view.
pub fn with_hint(mark: &str, warning: &Warning, style: Style, width: usize) -> Vec<Line<'static>> {
    const MAX_TEXT_LINES: usize = 5;
    let mut lines = marked(mark, &warning.text, style, width);
    lines.truncate(MAX_TEXT_LINES);
    lines.extend(warning.hint.iter().flat_map(|hint| marked("  hint: ", hint, ACCENT, width)));
    lines
}

/// From this width on, notes and text stand side by side.
pub const WIDE: u16 = 100;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_goes_by_columns_and_keeps_a_list_item_together() {
        assert_eq!(wrap("- one two three", 9), ["- one two", "  three"]);
        assert_eq!(wrap("日本語日本語", 7), ["日本語", "日本語"]);
        assert_eq!(wrap("\ta\x1b", 9), ["    a\u{fffd}"]);
    }
}
