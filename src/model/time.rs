//! Times as the inbox format writes them.

use jiff::Timestamp;

pub const TIME_SHAPE: &str = "0000-00-00T00:00:00Z";
const DATE_SHAPE: &str = "0000-00-00";

/// A time as blocks hold it: UTC, to the second.
pub fn timestamp(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// Only the shape counts: the calendar is not checked.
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
