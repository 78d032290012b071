//! One number that orders statements as the language does.

use policy_lang::Verdict;

/// Of the statements that fire, the one with the lowest rank decides.
///
/// From the top bit down: rule, `default … for` or plain default; deny, ask or allow; place in
/// the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u32);

const PLACE_BITS: u32 = 28;
const NO_PLACE: u32 = (1 << PLACE_BITS) - 1;

impl Rank {
    pub(crate) const FIRST: Self = Self(0);
    /// Below this stand the rules that fire when unsure.
    pub(crate) const FIRST_ALLOW: Self = Self::new(0, Verdict::Allow, 0);
    /// The deny that holds where no default is written.
    pub(crate) const UNWRITTEN: Self = Self::new(2, Verdict::Deny, NO_PLACE);

    const fn new(tier: u32, verdict: Verdict, place: u32) -> Self {
        let leniency = Verdict::Deny as u32 - verdict as u32;
        Self((tier << 2 | leniency) << PLACE_BITS | place)
    }

    pub(crate) fn rule(verdict: Verdict, place: usize) -> Self {
        Self::new(0, verdict, place as u32)
    }

    /// Above every rule of this verdict, and below anything more lenient.
    pub(crate) fn after_rules(verdict: Verdict) -> Self {
        Self::new(0, verdict, NO_PLACE)
    }

    pub(crate) fn default_for(verdict: Verdict, place: usize) -> Self {
        Self::new(1, verdict, place as u32)
    }

    pub(crate) fn plain_default(verdict: Verdict, place: usize) -> Self {
        Self::new(2, verdict, place as u32)
    }

    #[inline]
    pub(crate) fn verdict(self) -> Verdict {
        match self.0 >> PLACE_BITS & 3 {
            2 => Verdict::Allow,
            1 => Verdict::Ask,
            _ => Verdict::Deny,
        }
    }

    /// The statement's place among its layer's rules.
    #[inline]
    pub(crate) fn place(self) -> usize {
        (self.0 & NO_PLACE) as usize
    }
}
