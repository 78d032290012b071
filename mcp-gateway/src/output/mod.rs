//! Writing to a peer that may have stopped reading.

#[cfg(unix)]
mod descriptor;
mod timeout;

#[cfg(unix)]
pub(crate) use self::descriptor::Descriptor;
pub(crate) use self::timeout::WriteTimeout;
