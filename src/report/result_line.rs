//! Result lines: `CODE:field|field` for scripts, or the same as a JSON object.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::error::Error;
use super::text::printable;

/// One outcome of a command, as a code such as `NOTE_APPENDED` and its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResultLine {
    code: &'static str,
    fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Field {
    name: &'static str,
    value: String,
    keyed: bool,
}

impl ResultLine {
    pub fn new(code: &'static str) -> Self {
        Self { code, fields: Vec::new() }
    }

    /// The line for a failure: the command's own error code, such as `NOTE_ERROR`, and the reason.
    pub fn error(code: &'static str, error: &Error) -> Self {
        Self::new(code).field("reason", error.reason())
    }

    /// Appends a field. Its name shows only in JSON.
    #[must_use]
    pub fn field(mut self, name: &'static str, value: impl fmt::Display) -> Self {
        self.fields.push(Field { name, value: value.to_string(), keyed: false });
        self
    }

    /// Appends a field that is printed as `name=value`.
    #[must_use]
    pub fn keyed(mut self, name: &'static str, value: impl fmt::Display) -> Self {
        self.fields.push(Field { name, value: value.to_string(), keyed: true });
        self
    }
}

impl fmt::Display for ResultLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.code)?;
        for (index, Field { name, value, keyed }) in self.fields.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "|" })?;
            if *keyed {
                write!(f, "{name}=")?;
            }
            // A value may be untrusted, so it must not be able to add a field or a line, or to send
            // control sequences to the terminal.
            let value = value.replace(['\n', '\r'], " ").replace('|', "/");
            f.write_str(&printable(&value))?;
        }
        Ok(())
    }
}

impl Serialize for ResultLine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.fields.len() + 1))?;
        map.serialize_entry("result", self.code)?;
        for Field { name, value, .. } in &self.fields {
            map.serialize_entry(name, value)?;
        }
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_add_a_field_or_a_line() {
        let line = ResultLine::new("NOTE_ERROR").field("reason", "a|b\r\nc").field("task", 12);
        assert_eq!(line.to_string(), "NOTE_ERROR:a/b  c|12");
    }

    #[test]
    fn json_keeps_values_whole() {
        let line = ResultLine::new("CLAIMED").field("task", "a|b");
        let json = serde_json::to_string(&line).unwrap();
        assert_eq!(json, r#"{"result":"CLAIMED","task":"a|b"}"#);
    }
}
