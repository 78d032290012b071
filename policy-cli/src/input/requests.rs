//! Reading requests as JSON Lines, one line in memory at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use policy_eval::{JsonRequest, MAX_REQUEST_BYTES, RequestError};

use super::text::{NotText, decode};
use crate::error::Error;

const BOM: char = '\u{feff}';
/// The largest request, with room for a BOM and a CRLF.
const MAX_LINE_BYTES: usize = MAX_REQUEST_BYTES + BOM.len_utf8() + "\r\n".len();

pub(crate) enum Line {
    Blank,
    Request(JsonRequest),
    Bad(BadLine),
}

#[derive(Debug, thiserror::Error)]
#[error("line {number}: {fault}")]
pub(crate) struct BadLine {
    number: u64,
    fault: Fault,
}

impl BadLine {
    /// The message for a log. Keys can be data, and they are all that an error quotes of a line.
    pub(crate) fn without_keys(&self) -> String {
        let message = self.fault.to_string();
        // Searched from the end, since the key may hold these very words.
        let after_key = |words| message.rsplit_once(words).map(|(_, rest)| rest);
        let fault = if message.starts_with('`') {
            let rest = after_key("` is not an attribute").unwrap_or_default();
            format!("a top-level key is not an attribute{rest}")
        } else if message.starts_with("the key `") {
            format!("a key is repeated{}", after_key("` is repeated").unwrap_or_default())
        } else {
            message
        };
        format!("line {}: {fault}", self.number)
    }
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("longer than {mib} MiB, the bound on a request", mib = MAX_REQUEST_BYTES >> 20)]
    TooLong,
    #[error(transparent)]
    NotText(#[from] NotText),
    #[error("{}; a carriage return alone ends no line: save with LF or CRLF", within_line(.0))]
    LoneReturn(RequestError),
    #[error("{}", within_line(.0))]
    Request(RequestError),
}

/// The parser sees one line at a time, so its "line 1" would contradict the real number.
fn within_line(error: &RequestError) -> String {
    error.to_string().replace(" at line 1 column ", " at column ")
}

pub(crate) struct RequestLines {
    path: PathBuf,
    reader: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    number: u64,
}

impl RequestLines {
    /// Opens a file, or standard input for `-`.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let source: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path).map_err(Error::reading(path))?)
        };
        Ok(Self {
            path: path.to_owned(),
            reader: BufReader::with_capacity(64 << 10, source),
            line: Vec::new(),
            number: 0,
        })
    }

    /// The next line, or `None` at the end of the input.
    pub(crate) fn read(&mut self) -> Result<Option<Line>, Error> {
        if self.fill_line().map_err(Error::reading(&self.path))? == 0 {
            return Ok(None);
        }
        self.number += 1;
        let number = self.number;
        let line = self.parse_line();
        Ok(Some(line.unwrap_or_else(|fault| Line::Bad(BadLine { number, fault }))))
    }

    /// Whether the next `read` might have to wait for input.
    pub(crate) fn may_block(&self) -> bool {
        self.is_cut_short() || !self.reader.buffer().contains(&b'\n')
    }

    fn fill_line(&mut self) -> io::Result<usize> {
        // Skipped only now, so that a line with no end has already been answered.
        if self.is_cut_short() {
            self.reader.skip_until(b'\n')?;
        }
        self.line.clear();
        let mut bounded = self.reader.by_ref().take(MAX_LINE_BYTES as u64);
        bounded.read_until(b'\n', &mut self.line)
    }

    fn is_cut_short(&self) -> bool {
        self.line.len() == MAX_LINE_BYTES && !self.line.ends_with(b"\n")
    }

    fn parse_line(&self) -> Result<Line, Fault> {
        if self.is_cut_short() {
            return Err(Fault::TooLong);
        }
        // Any line may have a BOM, since files get concatenated.
        let text = decode(&self.line)?.trim_start_matches(BOM).trim_end();
        if text.is_empty() {
            return Ok(Line::Blank);
        }
        match JsonRequest::parse(text) {
            Ok(request) => Ok(Line::Request(request)),
            Err(error) if text.contains('\r') => Err(Fault::LoneReturn(error)),
            Err(error) => Err(Fault::Request(error)),
        }
    }
}
