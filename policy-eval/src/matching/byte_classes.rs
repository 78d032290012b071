//! Scans short strings many bytes at a time.
//!
//! Paths and hosts are too short for library searches to earn back their set-up, and a loop over
//! single bytes ends on a branch that the processor cannot predict.

/// The kinds of byte that a string holds.
#[derive(Clone, Copy)]
pub(super) struct ByteClasses(u8);

/// The bytes taken at once, and the one before them.
type Window = [u8; 17];

impl ByteClasses {
    /// An ASCII control character or a backslash.
    pub(super) const UNSAFE: u8 = 1;
    pub(super) const SPACE: u8 = 2;
    pub(super) const UPPERCASE: u8 = 4;
    pub(super) const NON_ASCII: u8 = 8;
    /// `//` or `/.`
    pub(super) const MAYBE_UNTIDY: u8 = 16;

    pub(super) fn of(text: &str) -> Self {
        Self(flags_in(text, Self::flags))
    }

    #[inline(always)]
    fn flags(before: u8, byte: u8) -> u8 {
        flag((byte < b' ') | (byte == 0x7f) | (byte == b'\\'), Self::UNSAFE)
            | flag(byte == b' ', Self::SPACE)
            | flag(byte.wrapping_sub(b'A') < 26, Self::UPPERCASE)
            | flag(byte > 0x7f, Self::NON_ASCII)
            | flag((before == b'/') & ((byte == b'/') | (byte == b'.')), Self::MAYBE_UNTIDY)
    }

    #[inline]
    pub(super) fn found(self, flags: u8) -> bool {
        self.0 & flags != 0
    }

    #[inline]
    pub(super) fn is_unsafe(self, text: &str) -> bool {
        self.found(Self::UNSAFE) || (self.found(Self::NON_ASCII) && text.contains(char::is_control))
    }
}

#[inline(always)]
pub(super) fn flag(holds: bool, flag: u8) -> u8 {
    u8::from(holds).wrapping_neg() & flag
}

/// The union of `flags` for each byte and the one before it, which for the first is 0.
///
/// Short text is padded with `a`, which must have no flags. If `flags` is free of branches, this
/// compiles to vector instructions.
#[inline(always)]
pub(super) fn flags_in(text: &str, flags: impl Fn(u8, u8) -> u8) -> u8 {
    let mut bytes = text.as_bytes();
    let mut found = [0; 16];
    let first = bytes.first().map_or(0, |&byte| flags(0, byte));
    let mut padded: Window = [b'a'; _];
    let last = bytes.last_chunk().unwrap_or_else(|| {
        padded.get_mut(..bytes.len()).into_iter().for_each(|it| it.copy_from_slice(bytes));
        &padded
    });
    while let Some(window) = bytes.first_chunk() {
        add(window, &mut found, &flags);
        bytes = bytes.get(found.len()..).unwrap_or_default();
    }
    add(last, &mut found, &flags);
    found.into_iter().fold(first, |all, flags| all | flags)
}

#[inline(always)]
fn add(window: &Window, found: &mut [u8; 16], flags: &impl Fn(u8, u8) -> u8) {
    // Not `zip`, which is left as a call in some builds and so stops the vectorising.
    for at in 0..found.len() {
        if let (Some(found), Some(&[before, byte])) = (found.get_mut(at), window.get(at..at + 2)) {
            *found |= flags(before, byte);
        }
    }
}

/// The place of the first byte that is one of `wanted`, found eight bytes at a time.
#[inline]
pub(super) fn find_any<const N: usize>(text: &str, wanted: [u8; N]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = text.as_bytes().as_chunks();
    for (at, word) in words.iter().enumerate() {
        // Subtracting one sets the top bit of the first byte that is zero, and of none before it.
        let zeros = wanted.iter().fold(0, |zeros, &byte| {
            let word = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
            zeros | (word.wrapping_sub(ONES) & !word & ONES << 7)
        });
        if zeros != 0 {
            return Some(8 * at + zeros.trailing_zeros() as usize / 8);
        }
    }
    Some(8 * words.len() + tail.iter().position(|byte| wanted.contains(byte))?)
}
