//! Cuts a result down to size.

use std::io;

use serde_json::Value;

/// The room that is left in a result that is too large; see [`Screen::cap`](crate::Screen::cap).
/// Sizes are those of compact JSON.
#[derive(Debug)]
pub struct Cap {
    size: usize,
    max: usize,
    left: usize,
}

impl Cap {
    pub(crate) fn if_past(max: usize, result: &Value) -> Option<Self> {
        let size = size(result);
        (size > max).then_some(Self { size, max, left: max })
    }

    /// Whether there is room for the whole of `part`, which then takes it.
    pub fn admit(&mut self, part: &Value) -> bool {
        let left = self.left.checked_sub(size(part));
        self.left = left.unwrap_or(self.left);
        left.is_some()
    }

    /// Keeps as much of the start of `text` as there is room for.
    pub fn cut(&mut self, text: &mut String) {
        let end = text.char_indices().find_map(|(at, character)| {
            let cost = match character {
                '"' | '\\' | '\n' | '\r' | '\t' => 2,
                ..' ' => 6,
                _ => character.len_utf8(),
            };
            let is_past = cost > self.left;
            self.left = self.left.saturating_sub(cost);
            is_past.then_some(at)
        });
        text.truncate(end.unwrap_or(text.len()));
    }

    /// Tells the model of the cut. It takes no room.
    pub fn marker(&self) -> String {
        let Self { size, max, .. } = self;
        format!(
            "[truncated: the call ran, but its result of {size} bytes is past the limit of {max}. \
             Ask for less to see the rest.]"
        )
    }
}

fn size(value: &Value) -> usize {
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

struct Counter(usize);

impl io::Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
