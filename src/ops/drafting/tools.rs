//! The drafting model's tools. They read task data or make another request to the model; none
//! writes or runs anything.

use genai::chat::{self, ChatRequest, ToolCall};
use serde_json::{Value, json};

use super::context::Quoting;
use super::model::Model;
use super::slash_commands::SlashCommands;
use crate::model::TaskId;
use crate::ops::tasks::{Hit, search};
use crate::report::Result;
use crate::report::text::one_line;
use crate::sessions::State;
use crate::store::Project;

const PROGRAMMER: &str = include_str!("prompts/programmer.md");
const MAX_HITS: usize = 10;
const ROW_WIDTH: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    SearchTasks,
    ReadTask,
    LoadSkill,
    DelegateToProgrammer,
}

/// How a tool is described to the model. Each tool takes one string parameter.
struct Definition {
    name: &'static str,
    about: &'static str,
    parameter: &'static str,
    parameter_about: &'static str,
}

impl Tool {
    fn definition(self) -> Definition {
        match self {
            Self::SearchTasks => Definition {
                name: "searchNotes",
                about: "Find open tasks by title, labels and description. Gives ids and titles.",
                parameter: "query",
                parameter_about: "A few distinctive words",
            },
            Self::ReadTask => Definition {
                name: "readNote",
                about: "Read one task in full.",
                parameter: "id",
                parameter_about: "The task's id, such as t12 or t12_3",
            },
            Self::LoadSkill => Definition {
                name: "loadSkill",
                about: "Get the instructions for writing one kind of document.",
                parameter: "name",
                parameter_about: "The skill's name, such as generate-prd",
            },
            Self::DelegateToProgrammer => Definition {
                name: "delegateToProgrammer",
                about: "Have a programmer solve one technical subtask, and get the answer.",
                parameter: "task",
                parameter_about: "The subtask, with all that is needed to solve it",
            },
        }
    }

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// The tool's definition, as it goes into a request.
    pub fn offer(self) -> chat::Tool {
        let Definition { name, about, parameter, parameter_about } = self.definition();
        chat::Tool::new(name).with_description(about).with_schema(json!({
            "type": "object",
            "properties": {parameter: {"type": "string", "description": parameter_about}},
            "required": [parameter],
        }))
    }

    /// The call's one argument. Small models misname the parameter or give an id as a number. Both
    /// are accepted, because the meaning is still clear.
    pub fn argument(self, call: &ToolCall) -> Option<String> {
        let fields = call.fn_arguments.as_object()?;
        let only = || fields.values().next().filter(|_| fields.len() == 1);
        match fields.get(self.definition().parameter).or_else(only)? {
            Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// What the model is told when a call has no usable argument.
    pub fn usage(self) -> String {
        let Definition { name, parameter, .. } = self.definition();
        format!("Error: {name} takes a JSON object with the string `{parameter}`.")
    }
}

/// What the tools need in order to run.
pub struct Toolbox<'a> {
    pub state: &'a State,
    pub project: &'a Project,
    pub commands: &'a SlashCommands,
    pub quoting: &'a Quoting,
}

impl Toolbox<'_> {
    /// Runs a tool. A failure, such as an unknown task id, becomes the tool's result so that the
    /// model can correct itself. Only a failed request to the model is returned as an error.
    pub async fn run(&self, tool: Tool, argument: &str, model: &Model<'_>) -> Result<String> {
        let result = match tool {
            Tool::SearchTasks => self.search(argument),
            Tool::ReadTask => self.read(argument),
            Tool::LoadSkill => self.skill(argument),
            Tool::DelegateToProgrammer => {
                let request = ChatRequest::from_user(argument).with_system(PROGRAMMER);
                Ok(self.quoting.quote(&model.ask(request, |_| {}).await?.text))
            }
        };
        Ok(result.unwrap_or_else(|error| format!("Error: {error}")))
    }

    fn search(&self, query: &str) -> Result<String> {
        let hits = search(self.state, self.project, query, MAX_HITS)?;
        if hits.is_empty() {
            return Ok("No open task has any of those words.".into());
        }
        let row = |Hit { task, .. }: &Hit| {
            let (id, labels) = (task.id.marker(), task.labels.join(", "));
            let status = task.status.as_deref().unwrap_or("unknown");
            let row = format!("{id}: {} (status: {status}; labels: {labels})", task.title);
            one_line(&row, ROW_WIDTH) + "\n"
        };
        Ok(self.quoting.quote(&hits.iter().map(row).collect::<String>()))
    }

    fn read(&self, id: &str) -> Result<String> {
        let task = self.project.task(&id.trim_start_matches('#').parse::<TaskId>()?)?;
        self.quoting.task(&task, &task.read()?)
    }

    fn skill(&self, name: &str) -> Result<String> {
        Ok(self.commands.get(name)?.prompt.clone())
    }
}
