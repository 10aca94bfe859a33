//! Scoring tasks against search words, by BM25 with extra weight on titles and labels.

use memchr::memmem::Finder;

/// Search words beyond this number are ignored, so that searching for a pasted page costs no more
/// than searching for a sentence.
const MAX_WORDS: usize = 32;
/// A search word of at least this length also matches the start of a longer word. A shorter search
/// word must match a whole word.
const PREFIX_BYTES: usize = 3;
/// An ending is dropped only if this much of the word remains, since a short stem would match
/// unrelated words. A plural `s` needs only [`PREFIX_BYTES`].
const MIN_STEM_BYTES: usize = 4;
const ENDINGS: [&str; 7] = ["ing", "ies", "ed", "es", "s", "e", "y"];
/// Words that say nothing about a task. They count only in a search that has no other word.
const FILLERS: [&str; 22] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "in", "is", "it", "of", "on",
    "or", "that", "the", "this", "to", "was", "with",
];

const TITLE_WEIGHT: f64 = 3.0;
const LABEL_WEIGHT: f64 = 2.0;
/// BM25's `k1` and `b`, at their usual values.
const SATURATION: f64 = 1.2;
const LENGTH_EFFECT: f64 = 0.75;

/// The words of a search, reduced to their stems.
pub struct Query {
    stems: Vec<Finder<'static>>,
}

#[derive(Clone, Copy)]
pub struct SearchFields<'a> {
    pub title: &'a [u8],
    pub labels: &'a [u8],
    pub text: &'a [u8],
}

/// Where, and how often, each word of a [`Query`] occurs in one task.
pub struct Tally {
    text_bytes: usize,
    matches: Vec<Match>,
}

struct Match {
    in_title: bool,
    in_labels: bool,
    in_text: usize,
}

impl Match {
    fn is_any(&self) -> bool {
        self.in_title || self.in_labels || self.in_text > 0
    }
}

impl Query {
    /// Returns `None` if `words` has no letter or digit.
    pub fn new(words: &str) -> Option<Self> {
        let words = words.to_lowercase();
        let words = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let only_fillers = words.clone().all(|word| FILLERS.contains(&word));
        let mut stems = Vec::new();
        for stem in words.filter(|word| only_fillers || !FILLERS.contains(word)).map(stem) {
            if stems.len() < MAX_WORDS && !stems.contains(&stem) {
                stems.push(stem);
            }
        }
        let stems: Vec<_> = stems.into_iter().map(|it| Finder::new(it).into_owned()).collect();
        (!stems.is_empty()).then_some(Self { stems })
    }

    pub fn tally(&self, fields: SearchFields) -> Tally {
        let [title, labels, text] = [fields.title, fields.labels, fields.text].map(lowercase);
        let find = |stem| Match {
            in_title: count(stem, &title) > 0,
            in_labels: count(stem, &labels) > 0,
            in_text: count(stem, &text),
        };
        Tally { text_bytes: text.len(), matches: self.stems.iter().map(find).collect() }
    }

    /// The index and score of each task that matches, best first. Ties keep their order.
    pub fn rank(&self, tallies: &[Tally]) -> Vec<(usize, f64)> {
        let total = tallies.len() as f64;
        let usual_bytes = 1.0 + tallies.iter().map(|it| it.text_bytes as f64).sum::<f64>() / total;
        let rarity = |word: usize| {
            let with = tallies.iter().filter(|it| it.matches[word].is_any()).count() as f64;
            ((total - with + 0.5) / (with + 0.5)).ln_1p()
        };
        let rarities: Vec<_> = (0..self.stems.len()).map(rarity).collect();
        let score = |tally: &Tally| -> f64 {
            let length = 1.0 + LENGTH_EFFECT * (tally.text_bytes as f64 / usual_bytes - 1.0);
            let weight = |found: &Match| {
                let times = found.in_text as f64;
                TITLE_WEIGHT * f64::from(found.in_title)
                    + LABEL_WEIGHT * f64::from(found.in_labels)
                    + times * (SATURATION + 1.0) / (times + SATURATION * length)
            };
            tally.matches.iter().zip(&rarities).map(|(found, rarity)| rarity * weight(found)).sum()
        };
        let mut ranked: Vec<_> =
            tallies.iter().map(score).enumerate().filter(|(_, score)| *score > 0.0).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

/// Drops an English ending, so that `caching` finds `caches`.
fn stem(word: &str) -> &str {
    let stems = ENDINGS.iter().filter_map(|ending| word.strip_suffix(ending));
    let is_plural = |stem: &str| stem.len() >= PREFIX_BYTES && word[stem.len()..] == *"s";
    stems.into_iter().find(|stem| stem.len() >= MIN_STEM_BYTES || is_plural(stem)).unwrap_or(word)
}

fn lowercase(text: &[u8]) -> Vec<u8> {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        String::from_utf8_lossy(text).to_lowercase().into()
    }
}

/// Counts the words in `text` that match `stem`. Word boundaries are checked only between ASCII
/// characters, because other scripts may have no spaces between their words.
fn count(stem: &Finder, text: &[u8]) -> usize {
    let needle = stem.needle();
    let is_letter = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let is_word = |&at: &usize| {
        let starts = !needle[0].is_ascii() || !is_letter(at.wrapping_sub(1));
        starts && (needle.len() >= PREFIX_BYTES || !is_letter(at + needle.len()))
    };
    stem.find_iter(text).filter(is_word).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(words: &str, tasks: &[[&str; 3]]) -> Vec<usize> {
        let query = Query::new(words).unwrap();
        let tally = |task: &[&str; 3]| {
            let [title, labels, text] = task.map(str::as_bytes);
            query.tally(SearchFields { title, labels, text })
        };
        let tallies: Vec<_> = tasks.iter().map(tally).collect();
        query.rank(&tallies).into_iter().map(|(index, _)| index).collect()
    }

    #[test]
    fn a_title_beats_a_label_and_a_label_beats_the_text() {
        let tasks = [["x", "", "cart"], ["x", "cart", "y"], ["x", "", "y"], ["cart", "", "y"]];
        assert_eq!(order("cart", &tasks), [3, 1, 0]);
    }

    #[test]
    fn a_rare_word_counts_for_more() {
        let tasks = [["fix", "", ""], ["fix", "", ""], ["lexer", "", ""], ["fix lexer", "", ""]];
        assert_eq!(order("fix the lexer", &tasks), [3, 2, 0, 1]);
    }

    #[test]
    fn words_match_across_case_endings_and_scripts() {
        for (words, text, found) in [
            ("caching", "Two CACHES", true),
            ("bugs", "a bug", true),
            ("ÉCOLE", "l'école", true),
            ("検索", "全文検索を追加", true),
            ("art", "cart", false),
            ("ui", "uid", false),
        ] {
            assert_eq!(!order(words, &[["", "", text]]).is_empty(), found, "{words} in {text}");
        }
    }
}
