//! Finding the files and lines that a text names.

use super::finding::Lines;

/// A name without a folder or a line number is taken for a file only if it has one of these
/// extensions. Any other dotted name could be a field (`user.name`) or a host.
const EXTENSIONS: &str = "bash c cc cfg cjs clj cmake cpp cs css csv dart erl ex exs go gradle \
    graphql h hpp hs html ini java jl js json jsx kt lock lua md mjs ml nix php pl proto py rb rs \
    rst scala scss sh sql svelte swift tf toml ts tsx txt vue xml yaml yml zig";

/// A word that may be a path, with the lines that the text cites in that file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Citation<'a> {
    pub path: &'a str,
    pub lines: Vec<Lines>,
}

impl Citation<'_> {
    /// Whether the word looks like a file's name, whether or not such a file exists.
    pub fn looks_like_file(&self) -> bool {
        match extension(self.path) {
            Some(_) if self.is_specific() => true,
            Some(extension) => EXTENSIONS.split(' ').any(|known| known == extension),
            None => self.path.contains('/') && !self.lines.is_empty(),
        }
    }

    /// Whether the citation has a folder or a line number, unlike a product name such as `Node.js`.
    pub fn is_specific(&self) -> bool {
        self.path.contains('/') || !self.lines.is_empty()
    }
}

/// The possible paths in `text`, each once, in order of first appearance.
pub fn citations(text: &str) -> Vec<Citation<'_>> {
    let mut found: Vec<Citation> = Vec::new();
    let words = words(text);
    for (index, word) in words.iter().enumerate() {
        let (path, attached) = split_lines(word);
        let path = path.trim_start_matches("./");
        if !may_be_path(path) {
            continue;
        }
        let lines = attached
            .or_else(|| lines_before(&words[..index]))
            .or_else(|| lines_after(&words[index..]));
        match found.iter_mut().find(|known| known.path == path) {
            Some(known) => known.lines.extend(lines.filter(|it| !known.lines.contains(it))),
            None => found.push(Citation { path, lines: lines.into_iter().collect() }),
        }
    }
    found
}

/// Splits `text` into words without their quotes and brackets. An empty string marks the end of a
/// sentence, so that a line number is not attached to a path in another sentence.
fn words(text: &str) -> Vec<&str> {
    let is_gap = |c: char| c.is_whitespace() || "\"'`,;|<>*=“”‘’—…".contains(c);
    let mut words = Vec::new();
    for word in text.split(is_gap).flat_map(|word| word.split("](")) {
        // Skip calls such as `response.json()`, which would otherwise look like files.
        if !word.contains("()") {
            let bare = word.trim_start_matches(['(', '[', '{', '@']);
            let bare = bare.trim_end_matches([')', ']', '}', '.', ':', '!', '?']);
            words.extend(Some(bare).filter(|bare| !bare.is_empty()));
        }
        words.extend(word.ends_with(['.', '!', '?']).then_some(""));
    }
    words
}

/// Splits a word into a path and the lines attached to it. The forms are `a.rs:8`, `a.rs:8:5`,
/// `a.rs:8-12`, `a.rs#L8-L12`, `a.rs(8` and, with no lines, `a.py::test`.
fn split_lines(word: &str) -> (&str, Option<Lines>) {
    let by_bracket = || word.rsplit_once('(').filter(|(_, rest)| range(rest).is_some());
    match word.split_once([':', '#']).or_else(by_bracket) {
        Some((path, rest)) => (path, rest.split(':').next().and_then(range)),
        None => (word, None),
    }
}

fn range(text: &str) -> Option<Lines> {
    let number = |text: &str| text.trim_start_matches('L').parse().ok().filter(|line| *line > 0);
    let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
    let first = number(first)?;
    Some(Lines { first, last: number(last)?.max(first) })
}

/// Parses `line 8`, `lines 8-12` or `lines 8 to 12` at the start of `words`. Also returns the words
/// that follow.
fn spelled_out<'a>(words: &'a [&'a str]) -> Option<(Lines, &'a [&'a str])> {
    let [keyword, number, rest @ ..] = words else { return None };
    let is_keyword = ["line", "lines"].iter().any(|it| it.eq_ignore_ascii_case(keyword));
    let lines = range(number).filter(|_| is_keyword)?;
    if let ["to" | "through" | "-", end, rest @ ..] = rest
        && let Some(end) = range(end)
    {
        return Some((Lines { last: end.last.max(lines.first), ..lines }, rest));
    }
    Some((lines, rest))
}

/// The lines in "line 8 of PATH", where `words` are the words before the path.
fn lines_before(words: &[&str]) -> Option<Lines> {
    (words.len().saturating_sub(5)..words.len()).find_map(|start| {
        let (lines, rest) = spelled_out(&words[start..])?;
        matches!(rest, ["of" | "in"]).then_some(lines)
    })
}

/// The lines in "PATH, line 8" or "PATH at line 8", where `words` start with the path. If the text
/// goes on "of ANOTHER_PATH", the lines belong to that path instead.
fn lines_after(words: &[&str]) -> Option<Lines> {
    let has_preposition = matches!(words, [_, "at" | "on" | "near" | "around", ..]);
    let (lines, rest) = spelled_out(&words[1 + usize::from(has_preposition)..])?;
    (!matches!(rest, ["of" | "in", other, ..] if may_be_path(other))).then_some(lines)
}

/// Whether `word` has a slash, an extension, or a name like `Makefile`. A note is untrusted, so a
/// path that could lead up out of the worktree or into `.git` is rejected.
fn may_be_path(word: &str) -> bool {
    let mut parts = word.strip_prefix('/').unwrap_or(word).split('/');
    let stays_inside = parts.all(|part| !matches!(part, "" | "." | ".." | ".git" | "~"));
    let is_conventional = word.ends_with("file") && word.starts_with(char::is_uppercase);
    stays_inside
        && !word.contains(char::is_control)
        && (word.contains('/') || extension(word).is_some() || is_conventional)
}

fn extension(path: &str) -> Option<&str> {
    let (_, extension) = path.rsplit_once('.')?;
    let is_word = extension.starts_with(|c: char| c.is_ascii_alphabetic())
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_word.then_some(extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(text: &str) -> String {
        let shown = |it: Citation| {
            let lines = it.lines.iter().map(|lines| format!(":{lines}"));
            it.path.to_owned() + &lines.collect::<String>()
        };
        let files = citations(text).into_iter().filter(Citation::looks_like_file);
        files.map(shown).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_line_is_found_however_it_is_cited() {
        for text in [
            "see src/a.rs:88.",
            "(`./src/a.rs:88:5`)",
            "src/a.rs:88: unused import",
            "[here](src/a.rs#L88)",
            "src/a.rs(88,5)",
            "Line 88 of `src/a.rs` is wrong",
            "at line 88 in\nsrc/a.rs",
            "File \"src/a.rs\", line 88, in parse",
            "**src/a.rs** (line 88)",
            "src/a.rs at line 88",
        ] {
            assert_eq!(files(text), "src/a.rs:88", "{text}");
        }
    }

    #[test]
    fn a_range_is_found_however_it_is_cited() {
        for text in ["a.rs:8-12", "a.rs#L8-L12", "lines 8–12 of a.rs", "lines 8 to 12 in a.rs"] {
            assert_eq!(files(text), "a.rs:8-12", "{text}");
        }
    }

    #[test]
    fn a_line_goes_to_its_own_file() {
        assert_eq!(files("unlike a.rs, line 3 of b.rs"), "a.rs b.rs:3");
        assert_eq!(files("I left a.rs. Line 3 was fine"), "a.rs");
        assert_eq!(files("a.rs:1, a.rs:2, a.rs:1, b.py::test_x"), "a.rs:1:2 b.py");
        assert_eq!(files("app/[id]/página.tsx:4"), "app/[id]/página.tsx:4");
    }

    #[test]
    fn prose_names_no_file() {
        let text = "e.g. v1.2.3 and/or user.name, at 10:30 on localhost:8080; call reply.json() \
            on https://example.com/a/b.html... Re: 2027-01-04T10:58:00Z.ab12cd34";
        assert_eq!(files(text), "");
    }

    #[test]
    fn a_path_cannot_lead_out_of_the_worktree() {
        assert_eq!(citations("../a.rs src/../../a.rs ~/a.rs .git/config //a.rs"), []);
    }
}
