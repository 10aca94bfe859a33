//! One line to type in, with the usual editing keys.

use ratatui::Frame;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};

use super::style::DIM;
use crate::report::text::printable;

/// These symbols stand in for a line break and a tab, which a one-line field cannot show.
const BREAK: &str = "␤";
const TAB: &str = "␉";

#[derive(Default)]
pub struct Field(Input);

impl Field {
    pub fn text(&self) -> String {
        self.0.value().replace(BREAK, "\n").replace(TAB, "\t")
    }

    pub fn is_blank(&self) -> bool {
        self.text().trim().is_empty()
    }

    pub fn press(&mut self, key: KeyEvent) {
        let request = match (key.modifiers, key.code) {
            (KeyModifiers::CONTROL, KeyCode::Char('j')) => return self.insert("\n"),
            (KeyModifiers::ALT, KeyCode::Char('b')) => Some(InputRequest::GoToPrevWord),
            (KeyModifiers::ALT, KeyCode::Char('f')) => Some(InputRequest::GoToNextWord),
            _ => to_input_request(&Event::Key(key)),
        };
        if let Some(request) = request {
            self.0.handle(request);
        }
    }

    pub fn insert(&mut self, text: &str) {
        self.replace_before_cursor(0, text);
    }

    pub fn set(&mut self, text: &str) {
        self.0.reset();
        self.insert(text);
    }

    pub fn before_cursor(&self) -> String {
        self.0.value().chars().take(self.0.cursor()).collect()
    }

    /// Puts `text` in place of the last `count` characters before the cursor.
    pub fn replace_before_cursor(&mut self, count: usize, text: &str) {
        // Terminals paste a line break as CR.
        let text = text.replace("\r\n", BREAK).replace(['\r', '\n'], BREAK).replace('\t', TAB);
        let (old, cursor) = (self.0.value().chars(), self.0.cursor());
        let mut new: String = old.clone().take(cursor.saturating_sub(count)).collect();
        new.push_str(&printable(&text));
        let moved = new.chars().count();
        new.extend(old.skip(cursor));
        self.0 = Input::new(new).with_cursor(moved);
    }

    /// Draws `label`, then the text with the cursor in view, or `placeholder` if there is none.
    pub fn draw(&self, frame: &mut Frame, area: Rect, label: Line, placeholder: &str) {
        let widths = [Constraint::Length(label.width() as u16), Constraint::Fill(1)];
        let [label_area, area] = area.layout(&Layout::horizontal(widths));
        frame.render_widget(label, label_area);
        let hidden = self.0.visual_scroll(usize::from(area.width.saturating_sub(1)));
        let text = match self.0.value() {
            "" => Line::styled(placeholder, DIM),
            text => Line::raw(text),
        };
        let scroll = u16::try_from(hidden).unwrap_or(u16::MAX - area.width);
        frame.render_widget(Paragraph::new(text).scroll((0, scroll)), area);
        let column = self.0.visual_cursor().saturating_sub(hidden);
        frame.set_cursor_position((area.x + column as u16, area.y));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paste_keeps_its_lines_and_tabs_and_loses_its_controls() {
        let mut field = Field::default();
        field.insert("a\r\n\tb\rc\x1b");
        assert_eq!(field.text(), "a\n\tb\nc\u{fffd}");
    }

    #[test]
    fn a_completion_leaves_what_follows_the_cursor() {
        let mut field = Field::default();
        field.set("é #ca!");
        field.press(KeyCode::Left.into());
        field.replace_before_cursor(3, "#cart");
        assert_eq!((&*field.text(), &*field.before_cursor()), ("é #cart!", "é #cart"));
    }
}
