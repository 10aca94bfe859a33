//! The entry point of `taskpost hook AGENT`, which reads an agent's call and writes the reply.

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic;
use std::process::ExitCode;

use super::adapter::Adapter;
use super::call::{HookCall, HookRequest, TypedCommand};
use super::supported::adapter_for;
use super::who_calls::tool_call_evidence;
use crate::gate::{Decision, Event};
use crate::ops::address::{Address, SessionAddress};
use crate::ops::caller::Caller;
use crate::ops::delivery::{self, Quirks, Registered, find_or_register};
use crate::ops::steering;
use crate::report::{IoContext, Result};
use crate::sessions::{Session, State, fault_log};

/// Runs a hook, given the arguments after `hook`. Any fault, including a panic, is logged and ends
/// with status 0, which lets the tool call through in every agent.
pub fn run_hook(arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<String> = arguments.map(|text| text.to_string_lossy().into()).collect();
    // A call without arguments is not an error. Other programs run Claude Code's hooks too and may
    // ignore a hook's `args`, as Claude Code 2.1.112 itself does.
    let (Some((agent, arguments)), Ok(state)) = (arguments.split_first(), State::locate()) else {
        return ExitCode::SUCCESS;
    };
    let report = {
        let (state, agent) = (state.clone(), agent.clone());
        move |fault: &dyn std::fmt::Display| {
            fault_log::record(&state, &agent, fault);
            let _ = writeln!(io::stderr(), "taskpost: {fault}");
        }
    };
    let report_panic = report.clone();
    panic::set_hook(Box::new(move |panic| report_panic(panic)));
    let status = panic::catch_unwind(|| {
        serve(&state, agent, arguments).inspect_err(|fault| report(fault)).unwrap_or(0)
    });
    ExitCode::from(status.unwrap_or(0))
}

/// Handles one call, and returns the hook's exit status.
fn serve(state: &State, agent: &str, arguments: &[String]) -> Result<u8> {
    let adapter = adapter_for(agent)?;
    let Some(call) = adapter.receive(state, arguments)? else { return Ok(0) };
    let answer = |session: &Session, decision: &Decision| answer(adapter, &call, session, decision);
    let (session, toast) = match &call.request {
        HookRequest::Step(step) if step.event == Event::End => {
            return delivery::end_session(state, &call.source).map(|()| 0);
        }
        HookRequest::Step(step) => {
            let Registered { mut session, toast } =
                find_or_register(state, &call.source, Some(step))?;
            let answer = |session: &Session, decision: &Decision| match toast {
                Some(toast) => {
                    answer(session, &Decision { toast: Some(toast), ..decision.clone() })
                }
                None => answer(session, decision),
            };
            let quirks = Quirks {
                extends_as_user: adapter.extends_turns_as_user(),
                pause_limit: adapter.pause_limit(),
                current_batch: adapter.batch_after_pause(),
                reply_loss: adapter.reply_loss(),
                interface: adapter.interface(),
            };
            return delivery::run_step(state, &mut session, step, &quirks, answer);
        }
        HookRequest::Command(command) => {
            let session = find_or_register(state, &call.source, None)?.session;
            let toast = run_command(state, &session, command);
            (session, toast)
        }
        HookRequest::Register => (find_or_register(state, &call.source, None)?.session, None),
    };
    Ok(answer(&session, &Decision { toast, ..Decision::default() })
        .context("answer", "the agent")?)
}

/// Carries out a person's command, and returns the toast that reports the outcome. Returns `None`
/// for typed text that the agent should handle as usual.
fn run_command(state: &State, session: &Session, command: &TypedCommand) -> Option<String> {
    let caller = Caller::new(state.clone(), Some(session.clone()), tool_call_evidence());
    let own = &Address::Session(SessionAddress::Calling);
    let outcome = match command {
        TypedCommand::Typed(_) if session.record.memory.looping.is_none() => return None,
        TypedCommand::Steer(text) => steering::steer(&caller, own, text),
        TypedCommand::Guide(text) => steering::guide(&caller, own, text),
        // If the text cannot be queued, returning no toast leaves it with the agent, so that it is
        // not lost.
        TypedCommand::Typed(text) => Ok(steering::guide(&caller, own, text).ok()?),
        TypedCommand::Pause => steering::pause(&caller, own),
        TypedCommand::Resume => steering::resume(&caller, own),
    };
    Some(outcome.map_or_else(
        |error| format!("taskpost: failed: {error}"),
        |done| format!("taskpost: {done}"),
    ))
}

/// Writes the adapter's reply to stdout and stderr, and returns its exit status.
fn answer(
    adapter: &dyn Adapter,
    call: &HookCall,
    session: &Session,
    decision: &Decision,
) -> io::Result<u8> {
    let reply = adapter.reply(call, session, decision);
    if !reply.stdout.is_empty() {
        let mut stdout = io::stdout().lock();
        stdout.write_all(reply.stdout.as_bytes())?;
        stdout.flush()?;
    }
    io::stderr().write_all(reply.stderr.as_bytes())?;
    Ok(reply.status)
}
