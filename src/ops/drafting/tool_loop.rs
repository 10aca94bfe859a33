//! The loop in which the model calls tools until it answers.

use std::fmt::Write;

use genai::chat::{ChatRequest, ToolCall, ToolResponse};

use super::model::{Model, ModelError, ModelReply};
use super::progress::DraftEvent;
use super::tools::{Tool, Toolbox};
use crate::report::Result;
use crate::report::text::one_line;

const LAST_STEP: &str = include_str!("prompts/last-step.md");
/// Further tool calls in one reply get an error, so that one reply cannot flood the context.
const MAX_CALLS_PER_STEP: usize = 8;
const ARGUMENT_WIDTH: usize = 60;

/// The tools that the model is offered, and how long it may go on calling them.
pub struct ToolPlan {
    /// The most replies that the model is asked for. The last request offers no tools, so that the
    /// model has to answer.
    max_requests: usize,
    tools: &'static [Tool],
}

impl ToolPlan {
    pub const FREE_FORM: Self = Self {
        max_requests: 6,
        tools: &[Tool::SearchTasks, Tool::ReadTask, Tool::LoadSkill, Tool::DelegateToProgrammer],
    };
    pub const COMMAND: Self = Self { max_requests: 5, tools: &[Tool::SearchTasks, Tool::ReadTask] };
}

/// One draft's requests to the model. It is unrelated to an agent's conversation.
pub struct ToolLoop<'a> {
    pub plan: ToolPlan,
    pub model: Model<'a>,
    pub toolbox: Toolbox<'a>,
    pub system: String,
    /// The first message, which contains the task and the user's request.
    pub opening: String,
}

impl ToolLoop<'_> {
    /// The text of the first reply that calls no tool.
    pub async fn answer(&self, report: &mut dyn FnMut(DraftEvent)) -> Result<String> {
        let tools = self.plan.tools.iter().map(|tool| tool.offer());
        let mut request = self.request(&self.opening).with_tools(tools);
        let mut findings = String::new();
        for _ in 1..self.plan.max_requests {
            let ModelReply { text, end } = self.ask(request.clone(), report).await?;
            let Some(message) = end.into_assistant_message_for_tool_use() else { return Ok(text) };
            let mut responses = Vec::new();
            for (index, call) in message.content.tool_calls().into_iter().enumerate() {
                let result = match index {
                    ..MAX_CALLS_PER_STEP => self.call(call, report).await?,
                    _ => format!("Error: at most {MAX_CALLS_PER_STEP} calls are run at once."),
                };
                let _ =
                    write!(findings, "{} {} gave:\n{result}\n\n", call.fn_name, call.fn_arguments);
                responses.push(ToolResponse::from_tool_call(call, result));
            }
            request = request.append_message(message).append_message(responses);
        }
        // The last request offers no tools, and retells the earlier calls as plain text. Some APIs
        // refuse a history with tool calls when no tools are offered, and models that see such
        // calls go on making them.
        let last = format!("{}\n\n# What your tools gave\n\n{findings}{LAST_STEP}", self.opening);
        let ModelReply { text, end } = self.ask(self.request(&last), report).await?;
        match end.into_assistant_message_for_tool_use() {
            Some(_) => Err(ModelError::NoAnswer.into()),
            None => Ok(text),
        }
    }

    fn request(&self, message: &str) -> ChatRequest {
        ChatRequest::from_user(message).with_system(&self.system)
    }

    async fn ask(
        &self,
        request: ChatRequest,
        report: &mut dyn FnMut(DraftEvent),
    ) -> Result<ModelReply> {
        Ok(self.model.ask(request, |text| report(DraftEvent::Text(text.into()))).await?)
    }

    async fn call(&self, call: &ToolCall, report: &mut dyn FnMut(DraftEvent)) -> Result<String> {
        let tool = self.plan.tools.iter().find(|tool| tool.name() == call.fn_name);
        let argument = tool.and_then(|tool| tool.argument(call));
        report(DraftEvent::Tool {
            name: one_line(&call.fn_name, ARGUMENT_WIDTH),
            argument: one_line(argument.as_deref().unwrap_or_default(), ARGUMENT_WIDTH),
        });
        match (tool, argument) {
            (Some(&tool), Some(argument)) => self.toolbox.run(tool, &argument, &self.model).await,
            (Some(tool), None) => Ok(tool.usage()),
            (None, _) => Ok("Error: there is no such tool.".into()),
        }
    }
}
