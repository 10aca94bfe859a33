//! Draws the list of keys that `?` opens.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Layout;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Clear, Padding};

use super::pieces::pane;
use crate::ui::board::bindings::{GROUPS, Group};
use crate::ui::widgets::style::{ACCENT, BOLD};

const WIDTH: u16 = 72;

pub fn draw(frame: &mut Frame) {
    let (left, right) = GROUPS.split_at(GROUPS.len() / 2);
    let columns = [left, right].map(column);
    let height = columns.iter().map(Text::height).max().unwrap_or_default() as u16 + 2;
    let area = frame.area().centered(Length(WIDTH), Length(height));
    let block = pane("Keys", true).padding(Padding::horizontal(2));
    let areas: [_; 2] = block.inner(area).layout(&Layout::horizontal([Fill(1); 2]).spacing(2));
    frame.render_widget(Clear, area);
    frame.render_widget(block, area);
    columns.into_iter().zip(areas).for_each(|(column, area)| frame.render_widget(column, area));
}

fn column(groups: &[Group]) -> Text<'static> {
    let labels = groups.iter().flat_map(|group| group.bindings).map(|it| it.label.chars().count());
    let width = labels.max().unwrap_or_default();
    let mut lines = vec![Line::default()];
    for Group { name, bindings } in groups {
        lines.push(Line::styled(*name, BOLD));
        lines.extend(bindings.iter().map(|binding| {
            let label = Span::styled(format!("{:width$}  ", binding.label), ACCENT.bold());
            Line::from(vec![label, binding.help.into()])
        }));
        lines.push(Line::default());
    }
    lines.into()
}
