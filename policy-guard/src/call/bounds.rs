//! The language's bounds on a request, for arguments that arrive already parsed.

use std::io;

use policy_eval::{MAX_REQUEST_BYTES, MAX_REQUEST_DEPTH};
use serde_json::Value;

use crate::Object;

/// The request and its `args` are a level each.
const LEVELS_BELOW_ARGS: usize = MAX_REQUEST_DEPTH - 2;

/// Says which bound `args` is past, if any.
pub(crate) fn check(args: &Object) -> Result<(), String> {
    // Depth comes first, because measuring the size recurses.
    if args.values().any(|arg| is_deeper(arg, LEVELS_BELOW_ARGS)) {
        return Err(format!("the request is nested more than {MAX_REQUEST_DEPTH} levels deep"));
    }
    serde_json::to_writer(Budget(MAX_REQUEST_BYTES), args).map_err(|_| {
        let mebibytes = MAX_REQUEST_BYTES >> 20;
        format!("its arguments are larger than {mebibytes} MiB")
    })
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    let below = |inner| is_deeper(inner, levels - 1);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(below),
        Value::Object(fields) => levels == 0 || fields.values().any(below),
        _ => false,
    }
}

/// Discards what is written, and fails once that is more than the bytes left.
struct Budget(usize);

impl io::Write for Budget {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let left = self.0.checked_sub(bytes.len());
        self.0 = left.ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
