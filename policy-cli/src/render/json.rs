//! JSON output.

use std::io::{self, Write};

use policy_eval::printable;
use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use crate::output::Output;

pub(crate) fn write_json_line(out: &mut Output, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *out, TerminalSafe))?;
    writeln!(out)
}

/// Compact JSON that also escapes the control and invisible characters which JSON leaves raw.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()>
    where
        W: Write + ?Sized,
    {
        if printable(fragment) == fragment {
            return writer.write_all(fragment.as_bytes());
        }
        fragment.encode_utf16().try_for_each(|unit| match unit {
            0x20..0x7f => writer.write_all(&[unit as u8]),
            _ => write!(writer, "\\u{unit:04x}"),
        })
    }
}
