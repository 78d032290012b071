//! Standard output and standard error: buffering, colour and closed pipes.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::rc::Rc;

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use policy_eval::printable;

/// What a piece of text means to the reader.
#[derive(Clone, Copy)]
pub(crate) enum Tone {
    Good,
    Caution,
    Bad,
    Quiet,
    Heading,
}

/// Prints one line on standard error. A command goes on even if that fails.
pub(crate) fn warn(message: impl Display) {
    let mut err = Output::stderr();
    let label = err.paint(Tone::Caution, "warning");
    let _ =
        writeln!(err, "{label}: {}", printable(&message.to_string())).and_then(|()| err.flush());
}

/// A buffered stream that drops what is written once its reader has gone.
///
/// A closed pipe is not an error, so `gavel test | head` still exits with the tests' result.
pub(crate) struct Output {
    stream: BufWriter<Box<dyn Write>>,
    colour: bool,
    closed: bool,
}

impl Output {
    pub(crate) fn stdout() -> Self {
        Self::new(io::stdout())
    }

    pub(crate) fn stderr() -> Self {
        Self::new(io::stderr())
    }

    /// What `write` prints, without colour.
    pub(crate) fn capture(write: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<String> {
        let kept = Rc::<RefCell<Vec<u8>>>::default();
        let stream: Box<dyn Write> = Box::new(Captured(Rc::clone(&kept)));
        let mut out = Self { stream: BufWriter::new(stream), colour: false, closed: false };
        write(&mut out).and_then(|()| out.flush())?;
        String::from_utf8(kept.take()).map_err(io::Error::other)
    }

    fn new(raw: impl RawStream + AsLockedWrite + 'static) -> Self {
        let colour = AutoStream::choice(&raw) != ColorChoice::Never;
        let stream: Box<dyn Write> =
            if colour { Box::new(AutoStream::always(raw)) } else { Box::new(raw) };
        Self { stream: BufWriter::new(stream), colour, closed: false }
    }

    pub(crate) fn has_colour(&self) -> bool {
        self.colour
    }

    /// Whether the reader has gone. A command that could write for ever must check this.
    pub(crate) fn is_closed(&self) -> bool {
        self.closed
    }

    /// `text` in the tone's colour, if this stream shows colour.
    pub(crate) fn paint(&self, tone: Tone, text: impl Display) -> String {
        let style = match tone {
            _ if !self.colour => Style::new(),
            Tone::Good => AnsiColor::Green.on_default().bold(),
            Tone::Caution => AnsiColor::Yellow.on_default().bold(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
            Tone::Quiet => Style::new().dimmed(),
            Tone::Heading => Style::new().bold(),
        };
        format!("{style}{text}{style:#}")
    }

    fn unless_closed(
        &mut self,
        operation: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.closed {
            return Ok(());
        }
        match operation(&mut self.stream) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                self.closed = true;
                Ok(())
            }
            result => result,
        }
    }
}

struct Captured(Rc<RefCell<Vec<u8>>>);

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(|stream| stream.write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed(|stream| stream.flush())
    }
}

/// For a command that writes for people or for programs.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}
