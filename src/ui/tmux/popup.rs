//! The one-line popup that steers the agent in a pane.

use std::sync::mpsc;

use ratatui::crossterm::event::KeyCode;
use ratatui::text::{Line, Span};

use super::toast::toast;
use crate::mux::{PaneId, Server};
use crate::ops::address::{Address, AddressError, SessionAddress};
use crate::ops::caller::Caller;
use crate::ops::status::pane_status;
use crate::ops::steering;
use crate::report::{Result, Warning};
use crate::ui::widgets::style::{BOLD, PERSONAL};
use crate::ui::widgets::{Field, Input, Screen, cancels};

/// Asks for a steer or guidance, and queues it to the agent in `pane`. The outcome is shown in the
/// status line of `client`.
pub fn popup(caller: &Caller, pane: PaneId, client: &str) -> Result<()> {
    let tell = |sentence: &str| toast(Some(client), sentence);
    let name = match addressee(caller, &pane) {
        Ok(name) => name,
        Err(error) => {
            tell(&Warning::from(&error).on_one_line());
            return Ok(());
        }
    };
    let (inputs, input) = mpsc::channel();
    let mut screen = Screen::open(&inputs)?;
    let (mut field, mut guiding, target) =
        (Field::default(), false, Address::Session(SessionAddress::Pane(pane)));
    loop {
        let (verb, placeholder) = match guiding {
            false => (" steer ", "replaces its next tool call · Tab to guide instead"),
            true => (" guide ", "waits for the end of its turn · Tab to steer instead"),
        };
        let label = [Span::styled(verb, PERSONAL.bold()), Span::styled(&name, BOLD), " › ".into()];
        screen
            .draw(|frame| field.draw(frame, frame.area(), Line::from_iter(label), placeholder))?;
        match input.recv().unwrap_or(Input::Closed) {
            Input::Closed => return Ok(()),
            Input::Resized => {}
            Input::Paste(text) => field.insert(&text),
            Input::Key(key) => match key.code {
                _ if cancels(key) => return Ok(()),
                KeyCode::Tab | KeyCode::BackTab => guiding = !guiding,
                KeyCode::Enter if field.is_blank() => return Ok(()),
                KeyCode::Enter => {
                    let operation = if guiding { steering::guide } else { steering::steer };
                    match operation(caller, &target, &field.text()) {
                        Ok(outcome) => {
                            tell(&format!("{name}: {outcome}"));
                            return Ok(());
                        }
                        // The popup stays open, so that the typed text is not lost.
                        Err(error) => tell(&Warning::from(&error).on_one_line()),
                    }
                }
                _ => field.press(key),
            },
        }
    }
}

/// The name to show for the pane's agent: its task, or else its session. It fails if the caller may
/// not steer or the pane has no agent, so that nobody types text that cannot be delivered.
fn addressee(caller: &Caller, pane: &PaneId) -> Result<String> {
    caller.must_be_a_person()?;
    let found = pane_status(&caller.state, &Server::current().pane_process(pane)?)?;
    let found = found.ok_or_else(|| AddressError::NoSessionInPane(pane.clone()))?;
    Ok(found.task.map_or(found.session.to_string(), |task| task.id.marker()))
}
