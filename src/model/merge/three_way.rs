//! Three-way merges of plain text and of front matter.

use std::collections::HashMap;

use git2::{FileFavor, MergeFileInput, MergeFileOptions};

use crate::model::task::{keys, lines};

/// The front-matter keys whose values are times. If both sides changed such a key, the later time
/// wins and there is no conflict.
const TIMES: [&[u8]; 2] = [b"updated_at", b"completed_at"];

/// The three versions in a merge: the common ancestor, and each side's changed copy.
#[derive(Clone, Copy, Debug)]
pub struct Sides<T> {
    pub base: T,
    pub mine: T,
    pub theirs: T,
}

/// What to keep where both sides changed the same lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Mine,
    Theirs,
    /// Both versions, between conflict markers.
    Both,
}

impl<T> Sides<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides { base: change(self.base), mine: change(self.mine), theirs: change(self.theirs) }
    }

    pub fn as_ref(&self) -> Sides<&T> {
        Sides { base: &self.base, mine: &self.mine, theirs: &self.theirs }
    }

    /// The merged value if at most one side changed it, or if both made the same change. Otherwise
    /// `None`.
    pub fn agreed(self) -> Option<T>
    where
        T: PartialEq,
    {
        if self.mine == self.base || self.mine == self.theirs {
            Some(self.theirs)
        } else {
            (self.theirs == self.base).then_some(self.mine)
        }
    }
}

/// Merges line by line, as git does. Returns `None` if there is a conflict that `keep` does not
/// resolve.
pub fn text(sides: Sides<impl AsRef<[u8]>>, keep: Option<Keep>) -> Option<Vec<u8>> {
    let sides = sides.as_ref().map(AsRef::as_ref);
    if let Some(agreed) = sides.agreed() {
        return Some(agreed.into());
    }
    let Sides { base, mine, theirs } = sides.map(|content| {
        let mut input = MergeFileInput::new();
        input.content(content);
        input
    });
    let mut options = MergeFileOptions::new();
    options.our_label("mine").ok()?.their_label("theirs").ok()?.favor(match keep {
        Some(Keep::Mine) => FileFavor::Ours,
        Some(Keep::Theirs) => FileFavor::Theirs,
        Some(Keep::Both) | None => FileFavor::Normal,
    });
    let merged = git2::merge_file(&base, &mine, &theirs, Some(&mut options)).ok()?;
    // libgit2 (git2 0.22) cannot put conflict markers into a binary file, and returns empty content
    // instead. Accepting that result would empty the file.
    let is_marked = keep == Some(Keep::Both) && !merged.content().is_empty();
    (merged.is_automergeable() || is_marked).then(|| merged.content().into())
}

/// Merges key by key, so that changes on neighbouring lines do not conflict. Conflict markers would
/// not be valid YAML, so [`Keep::Both`] keeps the value from `mine` and adds the value from
/// `theirs` as a comment.
pub fn front_matter(sides: Sides<&[u8]>, keep: Option<Keep>) -> Option<Vec<u8>> {
    let sides = sides.map(|yaml| lines::ended_by(yaml, "\n"));
    let mut values = sides.as_ref().map(|yaml| {
        let mut values = HashMap::<_, Vec<u8>>::new();
        for entry in keys::entries(yaml) {
            values.entry(entry.key).or_default().extend_from_slice(&yaml[entry.range]);
        }
        values
    });
    let mut merged = Vec::new();
    for key in keys::entries(&sides.theirs).chain(keys::entries(&sides.mine)).map(|it| it.key) {
        let Sides { base, mine, theirs } = &mut values;
        let value = Sides { base, mine, theirs }.map(|side| side.remove(key).unwrap_or_default());
        let Sides { mine, theirs, .. } = value.as_ref();
        match (value.as_ref().agreed(), keep) {
            (Some(agreed), _) => merged.extend(agreed),
            _ if TIMES.contains(&key) => merged.extend(mine.max(theirs)),
            (_, Some(Keep::Mine)) => merged.extend(mine),
            (_, Some(Keep::Theirs)) => merged.extend(theirs),
            (_, Some(Keep::Both)) => {
                merged.extend(mine);
                for line in lines::markdown(theirs) {
                    merged.extend([b"# theirs: ", &theirs[line.range]].concat());
                }
            }
            (_, None) => return None,
        }
    }
    Some(merged)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sides([base, mine, theirs]: [&str; 3]) -> Sides<&[u8]> {
        Sides { base, mine, theirs }.map(str::as_bytes)
    }

    #[test]
    fn one_line_changed_twice_is_a_conflict_until_a_side_is_chosen() {
        let sides = sides(["a\n\nb\n", "A\n\nB\n", "x\n\nb\n"]);
        assert_eq!(text(sides, None), None);
        assert_eq!(text(sides, Some(Keep::Mine)).unwrap(), b"A\n\nB\n");
        assert_eq!(text(sides, Some(Keep::Theirs)).unwrap(), b"x\n\nB\n");
        let both = b"<<<<<<< mine\nA\n=======\nx\n>>>>>>> theirs\n\nB\n";
        assert_eq!(text(sides, Some(Keep::Both)).unwrap(), both);
    }

    #[test]
    fn binary_files_are_never_emptied() {
        let sides = sides(["\0a", "\0b", "\0c"]);
        assert_eq!(text(sides, Some(Keep::Both)), None);
        assert_eq!(text(sides, Some(Keep::Mine)).unwrap(), b"\0b");
    }

    #[test]
    fn neighbouring_keys_and_times_do_not_conflict() {
        let sides = sides([
            "a: 1\nb: 1\ngone: 1\nupdated_at: 1\n",
            "a: 2\nb: 1\nupdated_at: 3\nnew: 1\n",
            "a: 1\r\nb: 2\r\ngone: 1\r\nupdated_at: 2\r\n",
        ]);
        assert_eq!(front_matter(sides, None).unwrap(), b"a: 2\nb: 2\nupdated_at: 3\nnew: 1\n");
    }

    #[test]
    fn two_values_for_one_key_conflict() {
        let sides = sides(["a: 1\n", "a: 2\n", "a: 3\n"]);
        assert_eq!(front_matter(sides, None), None);
        assert_eq!(front_matter(sides, Some(Keep::Both)).unwrap(), b"a: 2\n# theirs: a: 3\n");
    }
}
