//! Whether a guard acts on its verdicts.

/// Whether a guard acts on its verdicts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// A call runs only if it is allowed, or asked about and approved.
    #[default]
    Enforce,
    /// Every call is decided and recorded, and then runs whatever the verdict.
    Observe,
    /// Enforces, and refuses to start unless the store is durable and the policy denies by default.
    Production,
}
