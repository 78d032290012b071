//! The guard against a plain list of every call that ran.

use std::time::Duration;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use crate::{calling::attempt, limited, pay_n};

const PERIOD: u64 = 640;

/// The time of each call that ran, in seconds, and its amount in tenths.
#[derive(Default)]
struct Model(Vec<(u64, u32)>);

impl Model {
    /// The first time from `now` with room, if each amount counts for `period`.
    fn fits_at(&self, tenths: u32, bound: u32, period: u64, now: u64) -> Option<u64> {
        let sum_at = |time| self.0.iter().filter(move |it| time < it.0 + period).map(|it| it.1);
        let ends = self.0.iter().map(|(ran, _)| ran + period).filter(|ends| now < *ends);
        [now].into_iter().chain(ends).find(|time| sum_at(*time).sum::<u32>() + tenths <= bound)
    }
}

/// Each call must fit no earlier than in the model, and no later than if amounts lasted `slack`
/// seconds longer.
fn compare(bound: u32, steps: Vec<(u64, u32)>, slack: u64) -> Result<(), TestCaseError> {
    let guard = limited(&format!("limit pay to {bound}e-1 of args.n per {PERIOD}s"));
    let (mut model, mut now) = (Model::default(), 0);
    for (pause, tenths) in steps {
        guard.clock().advance(Duration::from_secs(pause));
        now += pause;
        let result = attempt(&guard, pay_n(f64::from(tenths) / 10.0));
        let wait = result.as_ref().map_or_else(|it| it.retry_after(), |_| Some(Duration::ZERO));
        let fits_at = wait.map(|wait| now + wait.as_secs());
        let [first, last] = [0, slack].map(|more| model.fits_at(tenths, bound, PERIOD + more, now));
        prop_assert!((first..=last).contains(&fits_at), "{fits_at:?} not in {first:?}..={last:?}");
        prop_assert_eq!(result.is_ok(), fits_at == Some(now));
        model.0.extend(result.ok().map(|_| (now, tenths)));
    }
    Ok(())
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(6);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(48))]
    #[test]
    fn a_quiet_total_is_exact(bound in 0..120_u32, steps in vec((0..120_u64, 0..30_u32), 60)) {
        compare(bound, steps, 0)?;
    }
}

proptest! {
    #![proptest_config(seeded(3))]
    #[test]
    fn a_busy_total_is_never_early_and_little_late(
        bound in 900..1400_u32,
        steps in vec((0..5_u64, 0..10_u32), 800),
    ) {
        compare(bound, steps, PERIOD / 64)?;
    }
}
