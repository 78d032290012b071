//! What surrounds a handler: hooks, validation, a token, a deadline, and a screen for its result.

mod cap;
mod connections;
mod deadline;
mod delivery;
mod hooks;
mod json_text;
mod redaction;
mod run;
mod run_json;
mod safeguards;
mod screen;
mod scrub;
mod validation;
mod withheld;

pub use self::{
    cap::Cap,
    deadline::{Deadline, Paused},
    delivery::Delivery,
    hooks::HookCall,
    safeguards::Safeguards,
    screen::Screen,
    withheld::Withheld,
};
pub(crate) use self::{connections::Connections, validation::Validators};
