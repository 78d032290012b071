//! JSON output.

use std::io::{self, Write};

use policy_eval::printable;
use serde::Serialize;

use crate::output::Output;

pub(crate) fn write_json_line(out: &mut Output, value: &impl Serialize) -> io::Result<()> {
    write_json_text(out, &serde_json::to_string(value)?)
}

/// Writes one line of JSON, and escapes the control and invisible characters that JSON leaves raw.
pub(crate) fn write_json_text(out: &mut Output, json: &str) -> io::Result<()> {
    // A tab can stand only between tokens, where an escape cannot.
    for fragment in json.split('\t').flat_map(|it| it.split_inclusive(['"', '\\'])) {
        if printable(fragment) == fragment {
            out.write_all(fragment.as_bytes())?;
            continue;
        }
        fragment.encode_utf16().try_for_each(|unit| match unit {
            0x20..0x7f => out.write_all(&[unit as u8]),
            _ => write!(out, "\\u{unit:04x}"),
        })?;
    }
    writeln!(out)
}
