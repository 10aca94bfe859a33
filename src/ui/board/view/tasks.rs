//! Draws the list of tasks, and the heading of the open task.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Row, Table};

use super::pieces::{WIDE, cursor, pane, scrollbar, with_hint};
use crate::gate::Activity;
use crate::model::AgentId;
use crate::ops::status::{AgentStatus, MailSummary};
use crate::ops::tasks::{Scope, Summary};
use crate::report::text::{counted, one_line};
use crate::ui::board::app::{App, Focus, Mode};
use crate::ui::board::task_list::List;
use crate::ui::widgets::style::{ACCENT, BAD, BOLD, DIM, GOOD, NOTICE, PERSONAL, PLAIN};

/// The two borders and the row of column names.
pub const FRAME_HEIGHT: u16 = 3;

const COLUMNS: [&str; 7] = [" TASK", "TITLE", "STATUS", "UNREAD", "AGENT", "PANE", "STATE"];
const TITLE: usize = 1;
const UNREADABLE: &str = "unreadable";
const STATUS_WIDTH: usize = 12;
const TITLE_WIDTHS: std::ops::RangeInclusive<usize> = 12..=60;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let focused = app.focus == Focus::Tasks && !matches!(app.mode, Mode::Versions(_));
    let block = pane(one_line(&app.repository, 30), focused).title(totals(app).right_aligned());
    let inner = block.inner(area);
    frame.render_widget(block, area);

    let list = &mut app.list;
    let (count, at) = (list.rows().len(), list.cursor());
    list.height = inner.height.saturating_sub(1).into();
    list.top = list.top.min(count.saturating_sub(list.height)).min(at);
    list.top = list.top.max((at + 1).saturating_sub(list.height));
    if count == 0 {
        let why = match list.tasks() {
            [] => " There are no open tasks. `taskpost new TITLE` makes one.",
            _ => " No task matches. Esc clears the filter.",
        };
        return frame.render_widget(Line::styled(why, DIM), inner);
    }

    let wide = area.width >= WIDE;
    let gap = if wide { 2 } else { 1 };
    let widths =
        widths(list, wide, usize::from(inner.width).saturating_sub(gap * (COLUMNS.len() - 1)));
    let row = |(row, task): (usize, &Summary)| {
        let (mark, style) = if row == at { (cursor(focused), BOLD) } else { (" ".into(), PLAIN) };
        let mut cells = cells(task, list.holder(&task.id), wide, widths[TITLE]);
        cells[0].spans[0] = mark;
        Row::new(cells).style(style)
    };
    let rows = list.rows().enumerate().skip(list.top).take(list.height).map(row);
    let mut constraints = widths.map(|width| Length(width as u16));
    constraints[COLUMNS.len() - 1] = Fill(1);
    let table = Table::new(rows, constraints).header(Row::new(COLUMNS).style(DIM));
    frame.render_widget(table.column_spacing(gap as u16), inner);
    let below_header = Rect { y: inner.y + 1, height: list.height as u16, ..inner };
    scrollbar(frame, below_header, list.top, count);
}

/// The width of each column. It is measured over all tasks, not only those in view, so that the
/// columns do not move while the list scrolls.
fn widths(list: &List, wide: bool, room: usize) -> [usize; COLUMNS.len()] {
    let tasks = || list.tasks().iter();
    let status_width = |task: &&Summary| match task.problem {
        Some(_) => UNREADABLE.len(),
        None => task.status.as_ref().map_or(0, String::len),
    };
    let widest = (tasks().filter(|task| list.holder(&task.id).is_some()))
        .chain(tasks().max_by_key(|task| task.id.as_str().len()))
        .chain(tasks().max_by_key(status_width));
    let mut widths = COLUMNS.map(str::len);
    for task in widest {
        for (width, cell) in widths.iter_mut().zip(cells(task, list.holder(&task.id), wide, 0)) {
            *width = cell.width().max(*width);
        }
    }
    let others = widths.iter().sum::<usize>() - widths[TITLE];
    widths[TITLE] = room.saturating_sub(others).clamp(*TITLE_WIDTHS.start(), *TITLE_WIDTHS.end());
    widths
}

fn cells(
    task: &Summary,
    agent: Option<&AgentStatus>,
    wide: bool,
    title_width: usize,
) -> [Line<'static>; COLUMNS.len()] {
    let cell = |text: Option<String>, style: Style| {
        Line::from(Span::styled(text.unwrap_or_default(), style))
    };
    let style = if task.archived { DIM } else { PLAIN };
    let status = match &task.problem {
        Some(_) => cell(Some(UNREADABLE.into()), BAD),
        None => cell(task.status.as_ref().map(|it| one_line(it, STATUS_WIDTH)), style),
    };
    let name = |agent: &AgentStatus| {
        let kind = agent.agent.as_ref().filter(|_| !wide);
        kind.map_or_else(|| agent.session.to_string(), AgentId::to_string)
    };
    [
        Line::from(vec![" ".into(), Span::styled(task.id.marker(), style)]),
        cell(Some(one_line(&task.title, title_width)), style),
        status,
        cell((task.unread > 0).then(|| task.unread.to_string()), NOTICE.bold()).centered(),
        cell(agent.map(name), PLAIN),
        cell(agent.and_then(|agent| Some(agent.pane.as_ref()?.id.to_string())), ACCENT),
        agent.map(|agent| state(agent, wide)).unwrap_or_default().into(),
    ]
}

/// The holder's state. Each state has a sign of its own, so that it can be read without colour.
fn state(agent: &AgentStatus, wide: bool) -> Span<'static> {
    let (sign, style) = match agent.activity {
        _ if agent.mail.paused => ('‖', PERSONAL),
        Activity::AwaitingPermission => ('!', NOTICE),
        _ if agent.looping.is_some() => ('↻', GOOD),
        Activity::Working => ('●', GOOD),
        Activity::Idle => ('○', DIM),
        Activity::Unknown => ('?', DIM),
    };
    let doing = agent.doing();
    Span::styled(
        format!("{sign} {}", if wide { &doing } else { doing.trim_start_matches("awaiting ") }),
        style,
    )
}

fn totals(app: &App) -> Line<'static> {
    let list = &app.list;
    let mut tasks = counted(list.tasks().len() + list.missing, "task");
    if !list.filter().is_empty() {
        tasks =
            format!("{} of {tasks} with \"{}\"", list.rows().len(), one_line(list.filter(), 16));
    }
    let mut totals = vec![tasks];
    totals.extend((app.scope == Scope::All).then(|| "finished too".into()));
    let (agents, unread) = (list.agents(), list.tasks().iter().map(|it| it.unread).sum::<usize>());
    totals.extend((!agents.is_empty()).then(|| {
        match agents.iter().filter(|it| it.task.is_none()).count() {
            0 => counted(agents.len(), "agent"),
            free => format!("{}, {free} with no task", counted(agents.len(), "agent")),
        }
    }));
    totals.extend((unread > 0 && list.missing == 0).then(|| format!("{unread} unread")));
    Line::styled(format!(" {} ", totals.join(" · ")), Style::reset().patch(DIM))
}

/// The lines above the open task: its title and holder, any steer or guidance that waits for it,
/// and any problem in reading it or the status.
pub fn heading(app: &App, width: u16) -> Vec<Line<'static>> {
    let Some(task) = app.list.selected() else { return Vec::new() };
    let width = usize::from(width).saturating_sub(4);
    let title = one_line(&format!("{} {}", task.id.marker(), task.title), width);
    let mut about = task.labels.iter().map(|label| format!("[{label}]")).collect::<Vec<_>>();
    about.extend(app.list.holder(&task.id).map(|agent| match &agent.pane {
        Some(pane) => format!("held by {} in tmux session {}", agent.session, pane.session),
        None => format!("held by {}", agent.session),
    }));
    let about = one_line(&about.join(" "), width.saturating_sub(title.chars().count() + 2));
    let first = [Span::styled(format!("  {title}  "), BOLD), Span::styled(about, DIM)];

    let line = |text: &str, style| Line::styled(format!("  {}", one_line(text, width)), style);
    let mut lines = vec![Line::from_iter(first)];
    lines.extend(app.list.mail(&task.id).and_then(waiting).map(|text| line(&text, PERSONAL)));
    lines.extend(task.problem.iter().map(|problem| line(problem, BAD)));
    if let Some(warning) = app.list.warnings().first() {
        lines.extend(with_hint("  ", warning, BAD, width));
    }
    lines
}

fn waiting(mail: &MailSummary) -> Option<String> {
    let guidance =
        (mail.guidance > 0).then(|| format!("{} of guidance", counted(mail.guidance, "piece")));
    let steer = mail.steer.as_ref().map(|steer| format!("your steer \"{}\"", steer.text));
    let waiting: Vec<_> = guidance.into_iter().chain(steer).collect();
    (!waiting.is_empty()).then(|| format!("waiting: {}", waiting.join(", and ")))
}
