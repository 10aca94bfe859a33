//! Finding the parts of a task file: its front matter, text, inbox and gate records.

use std::ops::Range;

use super::front_matter::{BadFrontMatter, FrontMatter};
use super::lines::{self, Line, is_space};

/// The title of the section that contains notes and receipts.
pub const INBOX: &str = "Inbox";
/// The title of the section that contains aitasks' gate records.
pub const GATE_RUNS: &str = "Gate Runs";

/// A task file, split by byte ranges. Whatever no range covers is the task's own text.
#[derive(Clone, Debug)]
pub struct Parts<'a> {
    file: &'a [u8],
    /// Everything before the text: a byte order mark, and the YAML with both its `---` lines.
    pub front_matter: Range<usize>,
    /// The YAML without its `---` lines. It is `0..0` if the file has no front matter.
    pub yaml: Range<usize>,
    /// The inbox section, from its heading to the next `##` heading or to the end of the file.
    pub inbox: Option<Range<usize>>,
    /// The `## Gate Runs` section, which ends in the same way.
    pub gate_runs: Option<Range<usize>>,
    /// Notes, receipts and gate records that lie outside those two sections. [`Parts::of`] leaves
    /// this empty. A caller can fill it in, so that [`Parts::with_text`] keeps these records.
    pub strays: Vec<Range<usize>>,
    /// The opening backticks or tildes of the first code fence that is never closed.
    pub open_fence: Option<Range<usize>>,
}

impl<'a> Parts<'a> {
    pub fn of(file: &'a [u8]) -> Self {
        let (front_matter, yaml) = front_matter(file);
        let text = lines::markdown(file).skip_while(|line| line.range.start < front_matter.end);
        let (headings, open_fence) = headings(text);
        let section = |title| {
            let index = headings.iter().position(|line| is_heading(line, title))?;
            let end = headings.get(index + 1).map_or(file.len(), |next| next.range.start);
            Some(headings[index].range.start..end)
        };
        let (inbox, gate_runs) = (section(INBOX), section(GATE_RUNS));
        Self { file, front_matter, yaml, inbox, gate_runs, strays: Vec::new(), open_fence }
    }

    pub fn fields(&self) -> Result<FrontMatter, BadFrontMatter> {
        FrontMatter::parse(&self.file[self.yaml.clone()])
    }

    /// The inbox, the gate runs and any strays, in file order.
    pub fn records(&self) -> Vec<Range<usize>> {
        let mut records: Vec<_> =
            self.inbox.iter().chain(&self.gate_runs).chain(&self.strays).cloned().collect();
        records.sort_by_key(|range| range.start);
        records
    }

    /// The task's own text: what is left without the front matter and the records.
    pub fn text(&self) -> Vec<u8> {
        let mut text = Vec::new();
        let mut start = self.front_matter.end;
        for record in self.records() {
            text.extend_from_slice(&self.file[start..record.start]);
            start = record.end;
        }
        text.extend_from_slice(&self.file[start..]);
        text
    }

    /// Returns the file with the task's text replaced by `text`. The front matter and the records
    /// keep their bytes, and all the records come after the new text.
    pub fn with_text(&self, text: &[u8]) -> Vec<u8> {
        let mut file = self.file[self.front_matter.clone()].to_vec();
        if self.yaml.start > 0 && !file.ends_with(b"\n") {
            file.push(b'\n');
        }
        file.extend_from_slice(text);
        for (index, record) in self.records().into_iter().enumerate() {
            while index == 0 && !file.ends_with(b"\n\n") && !file.ends_with(b"\n\r\n") {
                file.push(b'\n');
            }
            file.extend_from_slice(&self.file[record]);
        }
        file
    }
}

/// Whether the line is `## <title>`, with any spacing.
pub fn is_heading(line: &Line, title: &str) -> bool {
    starts_section(line) && line.text()[2..].trim_matches(is_space) == title
}

fn starts_section(line: &Line) -> bool {
    line.bytes.starts_with(b"##") && line.text()[2..].starts_with(is_space)
}

/// The ranges for [`Parts::front_matter`] and [`Parts::yaml`].
fn front_matter(file: &[u8]) -> (Range<usize>, Range<usize>) {
    let is_rule = |line: &Line| line.bytes.trim_ascii_end() == b"---";
    let mut lines = lines::markdown(file).skip_while(Line::is_blank);
    // The search for the closing `---` stops at the first record. Otherwise unclosed front matter
    // could extend to some later `---` line, and swallow the notes in between.
    let ends_search = |line: &Line| is_rule(line) || line.bytes.starts_with(b"> **");
    let rules = lines.next().filter(is_rule).and_then(|open| {
        let close = lines.find(ends_search).filter(is_rule)?;
        Some((0..close.range.end, open.range.end..close.range.start))
    });
    rules.unwrap_or((0..if file.starts_with(lines::BOM) { lines::BOM.len() } else { 0 }, 0..0))
}

/// Returns the `##` headings outside code fences, and the opening marks of a fence that is never
/// closed. Such a fence hides no headings: otherwise one stray line would hide the inbox below it.
fn headings<'a>(lines: impl Iterator<Item = Line<'a>>) -> (Vec<Line<'a>>, Option<Range<usize>>) {
    let mut headings = Vec::new();
    let mut open: Option<(Fence, usize)> = None;
    for line in lines {
        if starts_section(&line) {
            headings.push(line);
        } else if let Some(fence) = Fence::on(&line) {
            match &open {
                None => open = Some((fence, headings.len())),
                Some((opening, before)) if fence.closes(opening) => {
                    headings.truncate(*before);
                    open = None;
                }
                Some(_) => {}
            }
        }
    }
    (headings, open.map(|(fence, _)| fence.marks))
}

/// A line that can open or close a Markdown code fence.
struct Fence {
    mark: u8,
    marks: Range<usize>,
    /// Whether text, such as a language name, follows the marks. Such a line cannot close a fence.
    has_info: bool,
}

impl Fence {
    fn on(line: &Line) -> Option<Self> {
        let indent = line.bytes.iter().take(4).position(|&byte| byte != b' ')?;
        let rest = &line.bytes[indent..];
        let mark = Some(rest[0]).filter(|mark| matches!(mark, b'`' | b'~'))?;
        let length = rest.iter().take_while(|&&byte| byte == mark).count();
        let info = rest[length..].trim_ascii();
        let is_inline_code = mark == b'`' && info.contains(&mark);
        let start = line.range.start + indent;
        let fence = Self { mark, marks: start..start + length, has_info: !info.is_empty() };
        (length >= 3 && !is_inline_code).then_some(fence)
    }

    fn closes(&self, opening: &Self) -> bool {
        self.mark == opening.mark && self.marks.len() >= opening.marks.len() && !self.has_info
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "---\nstatus: Ready\n---\n\nText.\n\n## Inbox\n> note\n\n## Later\nMore.\n\
                        ## Gate Runs\n> gate\n";

    #[test]
    fn own_text_is_all_but_front_matter_and_records() {
        assert_eq!(Parts::of(FILE.as_bytes()).text(), b"\nText.\n\n## Later\nMore.\n");
    }

    #[test]
    fn new_text_keeps_front_matter_and_records() {
        let file = Parts::of(FILE.as_bytes()).with_text(b"New.");
        let expected =
            "---\nstatus: Ready\n---\nNew.\n\n## Inbox\n> note\n\n## Gate Runs\n> gate\n";
        assert_eq!(String::from_utf8(file).unwrap(), expected);
    }

    #[test]
    fn a_windows_file_has_the_same_parts() {
        let file = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
        let parts = Parts::of(file.as_bytes());
        assert_eq!(parts.fields().unwrap().status.as_deref(), Some("Ready"));
        assert_eq!(&file[parts.inbox.unwrap()], "## Inbox\r\n> note\r\n\r\n");
    }

    #[test]
    fn only_a_closed_fence_hides_a_heading() {
        assert_eq!(Parts::of(b"````md\n```\n## Inbox\n````\n").inbox, None);
        assert_eq!(Parts::of(b"```\n## Inbox\n").inbox, Some(4..13));
        assert_eq!(Parts::of(b"```a```\n## Inbox\n```\n").inbox, Some(8..21));
    }
}
