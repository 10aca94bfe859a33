//! Following lines from one version of a file to another.

use std::collections::HashSet;
use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::finding::{Cited, LineChange, Lines};
use crate::model::task::lines::BOM;

/// A file's lines without line endings or a byte order mark, which can differ between two checkouts
/// of the same text.
#[derive(PartialEq, Eq)]
pub struct Text<'a>(Vec<&'a [u8]>);

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let bare = |line: &'a [u8]| {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            line.strip_suffix(b"\r").unwrap_or(line)
        };
        let bytes = bytes.strip_prefix(BOM).unwrap_or(bytes);
        Self(bytes.split_inclusive(|byte| *byte == b'\n').map(bare).collect())
    }

    /// The share of their distinct lines that two texts have in common, in percent.
    pub fn likeness(&self, other: &Self) -> usize {
        let [one, other] = [self, other].map(|text| text.0.iter().collect::<HashSet<_>>());
        100 * one.intersection(&other).count() / one.len().max(other.len()).max(1)
    }

    /// Where each of the `cited` ranges is in `new`. If the diff runs past `deadline`, unchanged
    /// lines may be reported as changed.
    pub fn follow(&self, new: &Self, cited: &[Lines], deadline: Instant) -> Vec<Cited> {
        if cited.is_empty() {
            return Vec::new();
        }
        let hunks = capture_diff_slices_deadline(Algorithm::Myers, &self.0, &new.0, Some(deadline));
        let change = |lines: Lines| {
            let (start, end) = (lines.first - 1, lines.last.min(self.0.len()));
            let mut hunks = hunks.iter().map(|hunk| hunk.as_tag_tuple());
            let Some((tag, from, to)) = hunks.find(|(_, from, _)| from.contains(&start)) else {
                return LineChange::PastEnd;
            };
            let intact = |at: usize| LineChange::Intact {
                now: Lines { first: at + 1, last: at + end - start },
            };
            let at = to.start + (start - from.start).min(to.len().saturating_sub(1));
            if tag == DiffTag::Equal && end <= from.end {
                return intact(at);
            }
            // A diff reports moved code as deleted. If the cited text occurs exactly once in each
            // version, it has only moved.
            let block = &self.0[start..end];
            let moved = self.only_place_of(block).and_then(|_| new.only_place_of(block));
            moved.map_or(LineChange::Changed { near: (at + 1).min(new.0.len().max(1)) }, intact)
        };
        cited.iter().map(|&lines| Cited { lines, change: change(lines) }).collect()
    }

    /// The index of the line at which `block` starts, if it occurs exactly once.
    fn only_place_of(&self, block: &[&[u8]]) -> Option<usize> {
        let mut places = self.0.windows(block.len()).enumerate().filter(|(_, it)| *it == block);
        let (first, _) = places.next()?;
        places.next().is_none().then_some(first)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Each letter is a line.
    fn change(old: &str, new: &str, first: usize, last: usize) -> LineChange {
        let [old, new] =
            [old, new].map(|text| text.bytes().flat_map(|c| [c, b'\n']).collect::<Vec<_>>());
        let deadline = Instant::now() + Duration::from_secs(600);
        Text::new(&old).follow(&Text::new(&new), &[Lines { first, last }], deadline)[0].change
    }

    fn intact(first: usize, last: usize) -> LineChange {
        LineChange::Intact { now: Lines { first, last } }
    }

    #[test]
    fn a_line_shifts_with_what_happens_above_it() {
        assert_eq!(change("abc", "xyabc", 2, 2), intact(4, 4));
        assert_eq!(change("abc", "bc", 2, 3), intact(1, 2));
        assert_eq!(change("abc", "abx", 2, 2), intact(2, 2));
    }

    #[test]
    fn an_edit_in_the_cited_lines_is_a_change() {
        assert_eq!(change("abc", "yaxc", 2, 2), LineChange::Changed { near: 3 });
        assert_eq!(change("abc", "abxc", 2, 3), LineChange::Changed { near: 2 });
        assert_eq!(change("abc", "", 3, 3), LineChange::Changed { near: 1 });
        assert_eq!(change("abc", "abcd", 4, 4), LineChange::PastEnd);
    }

    #[test]
    fn moved_lines_are_found_unless_they_are_ambiguous() {
        assert_eq!(change("abcdef", "cdefab", 1, 2), intact(5, 6));
        assert_eq!(change("abcda", "bcda", 1, 1), LineChange::Changed { near: 1 });
    }

    #[test]
    fn line_endings_are_no_change() {
        assert!(Text::new(b"a\nb\n") == Text::new(b"\xef\xbb\xbfa\r\nb"));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn lines_called_intact_have_the_same_text(
            old in "[a-e]{0,20}", new in "[a-e]{0,20}", first in 1..24usize, more in 0..3usize,
        ) {
            match change(&old, &new, first, first + more) {
                LineChange::Intact { now } => prop_assert_eq!(
                    &old[first - 1..old.len().min(first + more)],
                    &new[now.first - 1..now.last]
                ),
                LineChange::Changed { near } => prop_assert!(near <= new.len().max(1)),
                LineChange::PastEnd => prop_assert!(first > old.len()),
            }
        }
    }
}
