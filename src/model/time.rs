//! Times as the inbox format writes them.

use jiff::Timestamp;

/// The pattern of a time, in which `0` stands for any digit.
pub const TIME_SHAPE: &str = "0000-00-00T00:00:00Z";
const DATE_SHAPE: &str = "0000-00-00";

/// Formats a time as notes and receipts store it: in UTC, to the second.
pub fn timestamp(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// Whether `text` looks like a date or a time. As in aitasks, only the pattern of digits is
/// checked, so `2025-13-45` passes.
pub fn is_date_or_time(text: &str) -> bool {
    has_shape(text, DATE_SHAPE) || is_time(text)
}

pub fn is_time(text: &str) -> bool {
    has_shape(text, TIME_SHAPE)
}

fn has_shape(text: &str, shape: &str) -> bool {
    let digit_as_zero = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
    text.bytes().map(digit_as_zero).eq(shape.bytes())
}
