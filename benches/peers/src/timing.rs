//! Checks engines' verdicts, then times the engines in interleaved rounds.

use std::hint::black_box;
use std::time::{Duration, Instant};

use policy_eval::Verdict;

use crate::engines::Engine;
use crate::workloads::request::Request;
use crate::{Fallible, family, instructions};

/// Enough to spill out of the cache: a thousand requests would flatter any engine.
pub(crate) const REQUESTS: usize = 65_536;
pub(crate) const ROUNDS: usize = 5;
/// Reading the clock costs about as much as a fast decision, so medians come from batches.
const BATCH: usize = 16;
/// Any engine but gavel is timed on as many requests as it decides in this long.
const BUDGET: Duration = Duration::from_millis(40);

pub(crate) struct Timing {
    pub(crate) workload: String,
    pub(crate) engine: Engine,
    pub(crate) median: f64,
    pub(crate) p99: f64,
    pub(crate) requests: usize,
}

#[derive(Default)]
pub(crate) struct Results(pub(crate) Vec<Timing>);

impl Results {
    pub(crate) fn get(&self, workload: &str, engine: Engine) -> Option<&Timing> {
        self.0.iter().find(|timing| timing.workload == workload && timing.engine == engine)
    }

    pub(crate) fn median(&self, workload: &str, engine: Engine) -> Option<f64> {
        self.get(workload, engine).map(|timing| timing.median)
    }

    pub(crate) fn workloads(&self) -> Vec<&str> {
        let mut names = Vec::from_iter(self.0.iter().map(|timing| timing.workload.as_str()));
        names.dedup();
        names
    }

    /// The workloads that were run, with the sizes of each together.
    pub(crate) fn families(&self) -> Vec<Vec<&str>> {
        self.workloads().chunk_by(|a, b| family(a) == family(b)).map(<[_]>::to_vec).collect()
    }
}

struct Entrant<'a> {
    engine: Engine,
    requests: usize,
    passes: Box<dyn Passes + 'a>,
}

/// The ways to take an engine through its inputs.
trait Passes {
    /// Runs one round, and gives its median and p99.
    fn timed(&mut self) -> (f64, f64);
    fn untimed(&mut self);
}

impl<I, F: FnMut(&I) -> Option<Verdict>> Passes for (Vec<I>, F) {
    fn timed(&mut self) -> (f64, f64) {
        let (inputs, decide) = self;
        (batch_median(inputs, &mut *decide), p99(inputs, decide))
    }

    fn untimed(&mut self) {
        let (inputs, decide) = self;
        for input in inputs {
            black_box(decide(black_box(input)));
        }
    }
}

/// The engines that run one workload.
pub(crate) struct Race<'a> {
    workload: String,
    requests: &'a [Request],
    expected: Vec<Verdict>,
    entrants: Vec<Entrant<'a>>,
}

impl<'a> Race<'a> {
    pub(crate) fn new(workload: String, requests: &'a [Request], expected: Vec<Verdict>) -> Self {
        Self { workload, requests, expected, entrants: Vec::new() }
    }

    /// Admits an engine if it gives the expected verdict on every request it will be timed on.
    /// Only `decide` is timed. It gives `None` when the engine fails.
    pub(crate) fn enter<I: 'a>(
        &mut self,
        engine: Engine,
        prepare: impl Fn(&'a Request) -> Fallible<I>,
        mut decide: impl FnMut(&I) -> Option<Verdict> + 'a,
    ) -> Fallible<()> {
        let mut inputs = Vec::new();
        let mut spent = Duration::ZERO;
        for (batch, expected) in self.requests.chunks(BATCH).zip(self.expected.chunks(BATCH)) {
            let prepared = batch.iter().map(&prepare).collect::<Fallible<Vec<_>>>()?;
            let start = Instant::now();
            for ((request, input), &expected) in batch.iter().zip(&prepared).zip(expected) {
                let verdict = decide(input);
                if verdict != Some(expected) {
                    let (workload, name) = (&self.workload, engine.name());
                    let gave = verdict.map_or("an error", |verdict| verdict.as_str());
                    let call = request.to_json();
                    let fault = format!("{name} gives {gave} and gavel {expected} for {call}");
                    return Err(format!("{workload}: {fault}").into());
                }
            }
            spent += start.elapsed();
            inputs.extend(prepared);
            if spent > BUDGET && !engine.is_gavel() && self.requests.len() > instructions::REQUESTS
            {
                break;
            }
        }
        let requests = inputs.len();
        self.entrants.push(Entrant { engine, requests, passes: Box::new((inputs, decide)) });
        Ok(())
    }

    /// Takes each engine once through its inputs for callgrind, and prints its name.
    pub(crate) fn run_counted(self) {
        for mut entrant in self.entrants {
            println!("{}", instructions::counted(entrant.engine, &mut || entrant.passes.untimed()));
        }
    }

    pub(crate) fn run(mut self) -> Vec<Timing> {
        let mut rounds = vec![Vec::new(); self.entrants.len()];
        for _ in 0..ROUNDS {
            for (entrant, rounds) in self.entrants.iter_mut().zip(&mut rounds) {
                rounds.push(entrant.passes.timed());
            }
        }
        let timing = |(entrant, rounds): (&Entrant, Vec<(f64, f64)>)| Timing {
            workload: self.workload.clone(),
            engine: entrant.engine,
            median: median(rounds.iter().map(|round| round.0)),
            p99: median(rounds.iter().map(|round| round.1)),
            requests: entrant.requests,
        };
        self.entrants.iter().zip(rounds).map(timing).collect()
    }
}

/// Nanoseconds a call in the median batch.
pub(crate) fn batch_median<I, O>(inputs: &[I], mut run: impl FnMut(&I) -> O) -> f64 {
    let clock = clock_cost();
    median(inputs.chunks_exact(BATCH).map(|batch| {
        let elapsed = nanoseconds(|| {
            for input in batch {
                black_box(run(black_box(input)));
            }
        });
        (elapsed - clock) / BATCH as f64
    }))
}

fn p99<I, O>(inputs: &[I], mut run: impl FnMut(&I) -> O) -> f64 {
    // A quarter of the inputs is enough for a percentile, and keeps the run short.
    let sample = inputs.iter().take((inputs.len() / 4).max(BATCH));
    let each = sample.map(|input| nanoseconds(|| run(black_box(input))));
    quantile(each, 0.99) - clock_cost()
}

fn clock_cost() -> f64 {
    median((0..1_000).map(|_| nanoseconds(|| ())))
}

/// The time that `run` takes, without dropping what it returns.
pub(crate) fn nanoseconds<O>(run: impl FnOnce() -> O) -> f64 {
    let start = Instant::now();
    let _kept = black_box(run());
    let elapsed = start.elapsed();
    elapsed.as_nanos() as f64
}

pub(crate) fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    quantile(samples, 0.5)
}

fn quantile(samples: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut samples = Vec::from_iter(samples);
    samples.sort_unstable_by(f64::total_cmp);
    samples.get((samples.len() as f64 * share) as usize).copied().unwrap_or(f64::NAN)
}
