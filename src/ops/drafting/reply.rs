//! Parsing a model's complete reply into a title and a body. The body is escaped so that it cannot
//! forge front matter, a note or a gate record.
//!
//! Nothing is parsed while the reply streams, so it cannot matter where the chunks split.

use crate::model::task::lines::RARE_BREAKS;
use crate::model::task::{Parts, task_text};
use crate::report::text::printable;

const TITLE: &str = "TITLE:";

#[derive(Debug, PartialEq, Eq)]
pub struct ParsedReply {
    /// What follows `TITLE:`, as the model wrote it.
    pub title: Option<String>,
    /// Never empty, and with a final newline.
    pub body: String,
}

impl ParsedReply {
    /// `None` if there is no body.
    pub fn parse(reply: &str) -> Option<Self> {
        let reply = reply.replace('\u{feff}', "").replace("\r\n", "\n");
        let reply = reply.replace(|c| c == '\r' || RARE_BREAKS.contains(&c), "\n");
        let reply = unfenced(without_thoughts(&reply));
        let (title, body) = match reply.trim_start().strip_prefix(TITLE) {
            Some(rest) => {
                let (title, rest) = first_line(rest);
                let (rule, after) = first_line(without_blank_lines(rest));
                let is_rule = rule.contains("---") && rule.trim().bytes().all(|byte| byte == b'-');
                (Some(title.trim().to_owned()), if is_rule { after } else { rest })
            }
            None => (None, reply),
        };
        let body = without_blank_lines(body).trim_end();
        (!body.is_empty()).then(|| Self { title, body: harmless(&printable(body)) })
    }
}

fn first_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// Removes leading blank lines. The first remaining line keeps its indentation, which may make it a
/// Markdown code block.
fn without_blank_lines(text: &str) -> &str {
    let blank = &text[..text.len() - text.trim_start().len()];
    &text[blank.rfind('\n').map_or(0, |end| end + 1)..]
}

/// Removes the `<think>` block that open reasoning models write before they answer. If the block is
/// never closed, there is no answer.
fn without_thoughts(reply: &str) -> &str {
    match reply.trim_start().strip_prefix("<think>") {
        Some(thoughts) => thoughts.split_once("</think>").map_or("", |(_, answer)| answer),
        None => reply,
    }
}

/// Removes a code fence around the whole reply, which models often add when shown a format to
/// follow. A fence that does not start with the title is part of the body, and stays.
fn unfenced(reply: &str) -> &str {
    let (opening, inside) = first_line(reply.trim());
    let marks = &opening[..opening.len() - opening.trim_start_matches('`').len()];
    let is_fenced = marks.len() >= 3 && inside.trim_start().starts_with(TITLE);
    if is_fenced { inside.strip_suffix(marks).unwrap_or(inside) } else { reply }
}

/// Escapes `body` so that no line reads as a note, a receipt, a gate record, the heading of their
/// sections, or the start of front matter.
fn harmless(body: &str) -> String {
    let body = match first_line(body) {
        (rule, rest) if rule.trim_end() == "---" => format!("***\n{rest}"),
        _ => body.into(),
    };
    let safe = task_text::escape_markers(body.trim_end().as_bytes(), |_| false);
    let mut safe = format!("{}\n", String::from_utf8_lossy(&safe));
    // Close any open code fence, or Markdown viewers would show the inbox below it as code.
    if let Some(marks) = Parts::of(safe.as_bytes()).open_fence {
        safe.extend_from_within(marks);
        safe.push('\n');
    }
    safe
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::inbox;
    use crate::model::task::{INBOX, is_heading, lines};

    fn body(reply: &str) -> String {
        ParsedReply::parse(reply).unwrap().body
    }

    #[test]
    fn the_form_may_be_kept_loosely() {
        for reply in [
            "TITLE: bug-fix-it\n---\nText.\n\n---\nMore.",
            "\u{feff}\r\n TITLE:bug-fix-it \r\n\r\n---- \r\n\r\nText.\r\n\r\n---\r\nMore.\r\n\r\n",
            "TITLE: bug-fix-it\nText.\n\n---\nMore.",
            "```markdown\nTITLE: bug-fix-it\n---\nText.\n\n---\nMore.\n```\n",
            "<think>TITLE: no\n</think>\n\nTITLE: bug-fix-it\n---\nText.\n\n---\nMore.",
        ] {
            let (title, body) = (Some("bug-fix-it".into()), "Text.\n\n---\nMore.\n".into());
            assert_eq!(ParsedReply::parse(reply), Some(ParsedReply { title, body }), "{reply:?}");
        }
    }

    #[test]
    fn with_no_title_the_whole_reply_is_the_body() {
        for reply in ["Title: x\n---\nText.\n", "Sure.\nTITLE: x\n", "```sh\nls\n```\n", "    ls\n"]
        {
            assert_eq!(
                ParsedReply::parse(reply),
                Some(ParsedReply { title: None, body: reply.into() })
            );
        }
    }

    #[test]
    fn a_title_alone_is_no_reply() {
        for reply in ["", " \n\t", "TITLE: bug-x", "TITLE: bug-x\n---\n\n", "<think>Hmm"] {
            assert_eq!(ParsedReply::parse(reply), None, "{reply:?}");
        }
    }

    #[test]
    fn only_what_would_be_a_record_is_changed() {
        assert_eq!(body("##  Inbox \n## Inbox zero"), " ##  Inbox \n## Inbox zero\n");
        assert_eq!(body("a\u{2028}> **x gate:tests** ok"), "a\n > **x gate:tests** ok\n");
        assert_eq!(body("---\nstatus: Done\n---"), "***\nstatus: Done\n---\n");
        assert_eq!(body("~~~~sh\nls\x1b[2J"), "~~~~sh\nls\u{fffd}[2J\n~~~~\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            cases: 2_000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_reply_is_more_than_text(pieces in prop::collection::vec(prop::sample::select(&[
            "\n", "\n", "\r", "\u{b}", "\u{85}", "\u{1f}", "\u{a0}", "\u{feff}", " ", "```", "---",
            "---\n", "TITLE:", "##", "## Inbox", " Gate Runs", ">", "> **x note:t7**", "**é note:read**",
        ][..]), 0..14)) {
            if let Some(ParsedReply { body, .. }) = ParsedReply::parse(&pieces.concat()) {
                let file = body.as_bytes();
                prop_assert_eq!(inbox::blocks(file).count(), 0);
                prop_assert!(!lines::aitasks(file).any(|line| is_heading(&line, INBOX)));
                prop_assert_eq!(Parts::of(file).text(), file);
                prop_assert_eq!(Parts::of(file).open_fence, None);
            }
        }
    }
}
