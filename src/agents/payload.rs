//! Reading the JSON that an agent gives its hook.

use std::io::Read;

use serde::de::DeserializeOwned;

use super::error::HookError;
use crate::report::{IoContext, Result};

/// Reads all of stdin as JSON, ignoring a leading byte order mark.
pub fn read_payload<T: DeserializeOwned>() -> Result<T> {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input).context("read", "the hook's input")?;
    parse_payload(&input)
}

fn parse_payload<T: DeserializeOwned>(input: &[u8]) -> Result<T> {
    let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
    Ok(serde_json::from_slice(input).map_err(HookError::from)?)
}
