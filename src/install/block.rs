//! Adding and removing taskpost's block of lines in a text file, between two marker comments.

use std::ops::Range;

use super::revise::Revised;

const BEGIN: &str = "# >>> taskpost >>>";
const END: &str = "# <<< taskpost <<<";

/// Replaces the block where it stands, or appends it if the text has none.
pub fn put(text: &str, lines: &str) -> Revised {
    let block = format!("{BEGIN}\n{}\n{END}\n", lines.trim_end());
    let revised = match find(text)? {
        Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
        None if text.is_empty() || text.ends_with('\n') => format!("{text}{block}"),
        None => format!("{text}\n{block}"),
    };
    Ok((revised != text).then_some(revised))
}

pub fn cut(text: &str) -> Revised {
    Ok(find(text)?.map(|old| [&text[..old.start], &text[old.end..]].concat()))
}

/// The block's byte range, including its markers. Unpaired or repeated markers are an error,
/// because a guess at the range could delete the user's own lines.
fn find(text: &str) -> Result<Option<Range<usize>>, String> {
    let mut markers = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        if [BEGIN, END].contains(&line.trim()) {
            markers.push((line.trim(), offset..offset + line.len()));
        }
        offset += line.len();
    }
    match &markers[..] {
        [] => Ok(None),
        [(BEGIN, begin), (END, end)] => Ok(Some(begin.start..end.end)),
        _ => Err(format!("it must have one line `{BEGIN}` and then one `{END}`, or neither")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_added_then_replaced_where_it_stands() {
        let first = put("above", "one").unwrap().unwrap() + "below\n";
        let second = put(&first, "two\n").unwrap().unwrap();
        assert_eq!(second, format!("above\n{BEGIN}\ntwo\n{END}\nbelow\n"));
        assert_eq!(put(&second, "two"), Ok(None));
        assert_eq!(cut(&second).unwrap().unwrap(), "above\nbelow\n");
    }

    #[test]
    fn a_block_with_no_end_is_not_guessed_at() {
        assert!(cut(&format!("{BEGIN}\nours\ntheirs\n")).is_err());
    }
}
