//! What surrounds a handler: hooks, validation, a token, a deadline, and a screen for its result.

mod cap;
mod connections;
mod deadline;
mod hooks;
mod json_text;
mod redaction;
pub(crate) mod schema;
mod screen;
mod scrub;
mod settings;
pub(crate) mod validation;
mod withheld;

pub use self::{
    cap::Cap,
    deadline::{Deadline, Paused},
    hooks::HookCall,
    screen::{Layout, Screen},
    settings::Safeguards,
    withheld::Withheld,
};
pub(crate) use self::{connections::Connections, screen::Steps, validation::Validators};
