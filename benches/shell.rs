//! Text to verdict for shell lines under the starter policy, against the parser alone.
//!
//! Give it a JSON Lines file whose objects have a `command`. Without one it takes the lines of
//! `tests/cases/shell.policy`.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use brush_parser::{Parser, ParserOptions};
use policy_eval::{Policy, Request, Verdict};
use serde_json::Value;

const STARTER: &str = include_str!("../policy-cli/src/commands/starter.policy");
const CASES: &str = include_str!("../tests/cases/shell.policy");
const ROUNDS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let requests: Vec<Value> = match std::env::args().skip(1).find(|it| !it.starts_with('-')) {
        Some(path) => std::fs::read_to_string(path)?
            .lines()
            .map(serde_json::from_str)
            .collect::<Result<_, _>>()?,
        None => {
            Policy::compile("cases", CASES)?.expectations().map(|it| it.json().clone()).collect()
        }
    };
    let lines: Vec<_> = requests.iter().filter_map(|it| it.get("command")?.as_str()).collect();
    let starter = Policy::compile("starter", STARTER)?;
    let with_code = Policy::compile("starter", &STARTER.replace("\n# allow ", "\nallow "))?;
    let decide = |policy: &Policy, line: &str| {
        policy.decide(&Request::new("shell.run").cwd("/testbed").command(line)).verdict()
    };
    for (name, policy) in [("starter", &starter), ("with the project's code", &with_code)] {
        let share = |verdict| {
            100.0 * lines.iter().filter(|it| decide(policy, it) == verdict).count() as f64
                / lines.len() as f64
        };
        println!(
            "{name}: {:.1}% allowed, {:.2}% denied",
            share(Verdict::Allow),
            share(Verdict::Deny)
        );
    }
    let options = ParserOptions::default();
    let parse =
        median(&lines, |line| Parser::new(line.as_bytes(), &options).parse_program().is_ok());
    let whole = median(&lines, |line| decide(&starter, line));
    let ratio = whole.as_secs_f64() / parse.as_secs_f64();
    println!(
        "{} lines: parser {parse:.1?}, text to verdict {whole:.1?}, ratio {ratio:.2}",
        lines.len()
    );
    Ok(())
}

/// The median over the lines of each one's fastest round.
fn median<T>(lines: &[&str], work: impl Fn(&str) -> T) -> Duration {
    let mut times = vec![Duration::MAX; lines.len()];
    for _ in 0..ROUNDS {
        for (line, fastest) in lines.iter().zip(&mut times) {
            let start = Instant::now();
            black_box(work(black_box(line)));
            *fastest = start.elapsed().min(*fastest);
        }
    }
    times.sort_unstable();
    times.get(times.len() / 2).copied().unwrap_or_default()
}
