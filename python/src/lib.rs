//! `gavel._native`: the Rust half of the Python package. `gavel/_native.pyi` has its types.

mod call;
mod errors;
mod guard;
mod json;
mod policy;
mod relay;
mod settings;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        call::{Call, Caller, Tool},
        guard::Core,
        json::write_arguments,
        policy::{Decision, Policy, Rule},
        relay::stop_relays,
    };
}
