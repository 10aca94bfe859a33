//! What the steering commands share: their target, and how they report.

use std::process::ExitCode;

use super::output::Output;
use crate::agents;
use crate::ops::address::{Address, AddressError};
use crate::ops::caller::Caller;
use crate::ops::steering::{SteerError, SteeringOutcome};
use crate::report::{Error, Result};

#[derive(clap::Args)]
pub struct TargetArg {
    /// A task (12), a session as `status` names it, a pane (%3), or . for the calling session
    target: String,
}

impl TargetArg {
    /// Runs any steering operation on the target, and prints its result line and its sentence.
    pub fn run(
        &self,
        output: &Output,
        error_code: &'static str,
        operation: impl FnOnce(&Caller, &Address) -> Result<SteeringOutcome>,
    ) -> Result<ExitCode> {
        // The result lines of these commands have a reason of their own for an unreadable address.
        let address = self.target.parse().map_err(|error: Error| match error.downcast_ref() {
            Some(AddressError::Unreadable(text)) => SteerError::BadTarget(text.clone()).into(),
            _ => error,
        });
        let outcome = address.and_then(|target| operation(&agents::caller()?, &target));
        Ok(match outcome {
            Ok(outcome) => {
                output.line(&outcome.line());
                output.say(&outcome);
                outcome.warning().inspect(|warning| output.warn(warning));
                ExitCode::SUCCESS
            }
            Err(error) => output.fail(error_code, &error),
        })
    }
}
