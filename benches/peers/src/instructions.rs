//! Counts the instructions of a decision, by running this program under callgrind.

use std::process::{self, Command};
use std::{env, fs};

use crate::Fallible;
use crate::engines::Engine;
use crate::workloads::Workload;

/// Makes this program the child that `count` starts.
pub(crate) const CHILD_FLAG: &str = "--under-callgrind";
/// Counts do not depend on the cache, so a few requests are enough.
pub(crate) const REQUESTS: usize = 4_096;
/// The most rules that a counted workload has.
pub(crate) const MOST_RULES: usize = 100;

pub(crate) struct Count {
    pub(crate) workload: String,
    pub(crate) engine: Engine,
    /// The mean for one decision.
    pub(crate) instructions: f64,
}

/// Callgrind writes a profile of each call of this function.
#[inline(never)]
pub(crate) fn counted(engine: Engine, pass: &mut dyn FnMut()) -> &'static str {
    pass();
    engine.name()
}

pub(crate) fn find(counts: &[Count], workload: &str, engine: Engine) -> Option<f64> {
    let count = counts.iter().find(|it| it.workload == workload && it.engine == engine);
    count.map(|it| it.instructions)
}

/// The child prints the name of each engine, in the order of the profiles.
pub(crate) fn count(workload: Workload) -> Fallible<Vec<Count>> {
    let folder = env::temp_dir().join(format!("peers-callgrind-{}", process::id()));
    fs::create_dir(&folder)?;
    let counts = count_in(&folder.join("profile").to_string_lossy(), workload);
    fs::remove_dir_all(&folder)?;
    counts
}

fn count_in(profile: &str, workload: Workload) -> Fallible<Vec<Count>> {
    const FUNCTION: &str = concat!(module_path!(), "::counted");
    let output = Command::new("valgrind")
        .args(["--tool=callgrind", "--quiet", &format!("--callgrind-out-file={profile}")])
        .args([format!("--zero-before={FUNCTION}"), format!("--dump-after={FUNCTION}")])
        .arg(env::current_exe()?)
        .args([CHILD_FLAG, &workload.name()])
        .output()
        .map_err(|error| format!("--instructions needs valgrind: {error}"))?;
    if !output.status.success() {
        return Err(format!("callgrind: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let count = |(name, number): (&str, usize)| {
        let engine = Engine::all().find(|it| it.name() == name).ok_or("no such engine")?;
        let profile = fs::read_to_string(format!("{profile}.{number}"))?;
        let total = profile.lines().find_map(|line| line.strip_prefix("totals:"));
        let total: f64 = total.ok_or("no total in callgrind's profile")?.trim().parse()?;
        Ok(Count { workload: workload.name(), engine, instructions: total / REQUESTS as f64 })
    };
    String::from_utf8(output.stdout)?.lines().zip(1..).map(count).collect()
}
