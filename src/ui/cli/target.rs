//! What the steering commands share: their target, and how they report.

use std::process::ExitCode;

use super::output::Output;
use crate::agents;
use crate::ops::caller::Caller;
use crate::ops::steering::{SteeringOutcome, Target};
use crate::report::Result;

#[derive(clap::Args)]
pub struct TargetArg {
    /// A task (12), a pane on this tmux server (%3), or . for the calling session
    target: String,
}

impl TargetArg {
    /// Runs any steering operation on the target, and prints its result line and its sentence.
    pub fn run(
        &self,
        output: &Output,
        error_code: &'static str,
        operation: impl FnOnce(&Caller, &Target) -> Result<SteeringOutcome>,
    ) -> Result<ExitCode> {
        let outcome = self.target.parse().and_then(|target| operation(&agents::caller()?, &target));
        Ok(match outcome {
            Ok(outcome) => {
                output.line(&outcome.line());
                output.say(outcome);
                ExitCode::SUCCESS
            }
            Err(error) => output.fail(error_code, &error),
        })
    }
}
