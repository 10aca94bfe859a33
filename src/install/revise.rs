//! Changing a settings file while keeping its byte order mark and its line endings.

pub const BOM: &str = "\u{feff}";

/// A file's text after an edit, or `None` if the file should not exist. An error says what is wrong
/// with the old text.
pub type Edited = Result<Option<String>, String>;

/// The new text, or `None` if the old text needs no change. An error says what is wrong with the
/// old text.
pub type Revised = Result<Option<String>, String>;

/// Calls `revise` on the file's text with LF line endings and no byte order mark, then restores
/// both in the result. A file with mixed line endings is passed as it is.
pub fn revise(file: Option<String>, revise: impl FnOnce(&str) -> Revised) -> Edited {
    let text = file.as_deref().unwrap_or_default();
    let (bom, text) = text.strip_prefix(BOM).map_or(("", text), |rest| (BOM, rest));
    let is_crlf = text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count();
    let newline = if is_crlf { "\r\n" } else { "\n" };
    let revised = revise(&text.replace(newline, "\n"))?;
    Ok(revised.map(|text| bom.to_owned() + &text.replace('\n', newline)).or(file))
}
