//! Bytes to text.

#[derive(Debug, thiserror::Error)]
#[error("{cause}; if this is UTF-16 or a legacy encoding, save it as UTF-8")]
pub(crate) struct NotText {
    cause: &'static str,
    /// Where the first bad byte is.
    pub(super) offset: usize,
}

/// Refuses NUL too: UTF-16 is full of them, and would otherwise pass for UTF-8.
pub(super) fn decode(bytes: &[u8]) -> Result<&str, NotText> {
    let text = str::from_utf8(bytes)
        .map_err(|error| NotText { cause: "not UTF-8 text", offset: error.valid_up_to() })?;
    match text.find('\0') {
        Some(offset) => Err(NotText { cause: "holds a NUL character", offset }),
        None => Ok(text),
    }
}
