//! The agents that taskpost supports.

use super::adapter::Adapter;
use super::error::HookError;
use super::{claude_code, codex, gemini, generic, opencode, pi};
use crate::report::Result;

pub static ADAPTERS: &[&dyn Adapter] = &[
    &claude_code::ClaudeCode,
    &codex::Codex,
    &opencode::OpenCode,
    &gemini::Gemini,
    &pi::Pi,
    &generic::Generic,
];

pub fn adapter_for(typed: &str) -> Result<&'static dyn Adapter, HookError> {
    let found = ADAPTERS.iter().find(|adapter| adapter.id().as_str() == typed);
    let known = || ADAPTERS.iter().map(|adapter| adapter.id()).collect();
    found.copied().ok_or_else(|| HookError::UnknownAgent { typed: typed.into(), known: known() })
}
