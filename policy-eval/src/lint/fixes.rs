//! Applies fixes, and sees to it that none draws another lint or breaks an `expect`.

use foldhash::HashMap;
use policy_lang::tree::StatementKind;
use policy_lang::{Diagnostic, Fix};

use super::Findings;
use crate::Request;
use crate::catalog::Catalogs;
use crate::layer::Layer;
use crate::policy::decide_call;

/// Each trial of one fix checks the whole file again, so a large file gets few.
const MOST_TRIALS: usize = 16;
const MOST_BYTES_TRIED: usize = 256 << 10;

impl Findings {
    /// The text that these were found in, with every fix made, and how many those are.
    pub fn fixed(&self, text: &str) -> (String, usize) {
        let fixes: Vec<_> = self.diagnostics.iter().filter_map(Diagnostic::fix).collect();
        apply(text, fixes)
    }
}

/// Of two fixes that overlap, only the first is made.
fn apply(text: &str, mut fixes: Vec<&Fix>) -> (String, usize) {
    let body = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let mut fixed = text.get(..text.len() - body.len()).unwrap_or_default().to_owned();
    let (mut done, mut count) = (0, 0);
    fixes.sort_by_key(|fix| (fix.span.start, fix.span.end));
    for fix in fixes {
        if let Some(before) = body.get(done..fix.span.start as usize) {
            fixed.extend([before, &fix.replacement]);
            (done, count) = (fix.span.end as usize, count + 1);
        }
    }
    fixed.push_str(body.get(done..).unwrap_or_default());
    (fixed, count)
}

/// No fix adds or removes a line, so a finding is known again by its line.
fn tally(findings: &Findings) -> HashMap<(&'static str, u32), usize> {
    let mut tally = HashMap::default();
    let found = findings.diagnostics.iter().map(|it| (it.code(), it.line()));
    for finding in found.chain(findings.failing.iter().map(|&line| ("expect", line))) {
        *tally.entry(finding).or_default() += 1;
    }
    tally
}

pub(super) fn failing(layer: &Layer, catalogs: &Catalogs) -> Vec<u32> {
    let failing = layer.document.statements.iter().filter(|statement| {
        let StatementKind::Expect(expect) = &statement.kind else { return false };
        let request = catalogs.complete(&expect.request);
        Request::from_value(&request)
            .is_ok_and(|it| decide_call(std::slice::from_ref(layer), &it).verdict != expect.verdict)
    });
    failing.map(|statement| statement.line).collect()
}

pub(super) fn withdraw_harmful(
    findings: &mut Findings,
    text: &str,
    lint: &dyn Fn(&str) -> Findings,
) {
    let before = tally(findings);
    let is_harmless = |fixes: &[Fix]| {
        let after = tally(&lint(&apply(text, fixes.iter().collect()).0));
        after.iter().all(|(finding, count)| before.get(finding).is_some_and(|it| count <= it))
    };
    let all: Vec<_> = findings.diagnostics.iter().filter_map(|it| it.fix().cloned()).collect();
    if all.is_empty() || (!findings.is_partial && is_harmless(&all)) {
        return;
    }
    let trials =
        if findings.is_partial { 0 } else { MOST_TRIALS.min(MOST_BYTES_TRIED / text.len().max(1)) };
    let mut kept = Vec::new();
    let fixable = findings.diagnostics.iter_mut().filter(|it| it.fix().is_some());
    for (trial, (found, fix)) in fixable.zip(all).enumerate() {
        kept.push(fix);
        if trial >= trials || !is_harmless(&kept) {
            kept.pop();
            found.set_fix(None);
        }
    }
}
