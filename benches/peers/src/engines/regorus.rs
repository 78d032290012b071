//! regorus: each action's rules as `else` chains, the strictest first, loaded in VMs of their own.

use std::cell::RefCell;

use policy_eval::Verdict;
use regorus::Value;
use regorus::languages::rego::compiler::Compiler;
use regorus::rvm::RegoVM;
use serde_json::json;

use super::slices::Slices;
use super::{Engine, flat_strings, verdict};
use crate::Fallible;
use crate::timing::Race;
use crate::workloads::rule::{Rule, Test};

const ENTRY: &str = "data.bench.verdict";
/// The VM bounds a program's registers and instructions, so a long chain is cut into several.
const CHAIN: usize = 128;

pub(super) fn enter(race: &mut Race, rules: &[Rule]) -> Fallible<()> {
    let slices = Slices::new(rules, |slice| {
        let mut machines = Vec::new();
        for chain in slice.chunks(CHAIN) {
            load_or_halve(chain, &mut machines)?;
        }
        Ok(machines)
    })?;
    race.enter(
        Engine::Regorus,
        |request| {
            let strings = flat_strings(request).map(|(name, text)| (name, json!(text)));
            let amount = request.args.amount.map(|amount| ("amount", json!(amount)));
            let input: serde_json::Value = strings.chain(amount).collect();
            Ok((request.action.as_str(), Value::from(input)))
        },
        move |(action, input)| {
            for machine in slices.get(action).into_iter().flatten() {
                let mut machine = machine.borrow_mut();
                machine.set_input(input.clone());
                if let Value::String(word) = &machine.execute().ok()? {
                    let verdicts = [Verdict::Allow, Verdict::Ask, Verdict::Deny];
                    return verdicts.into_iter().find(|verdict| verdict.as_str() == &**word);
                }
            }
            Some(Verdict::Deny)
        },
    )
}

fn load_or_halve(chain: &[&Rule], machines: &mut Vec<RefCell<RegoVM>>) -> Fallible<()> {
    match load(chain) {
        Ok(machine) => machines.push(RefCell::new(machine)),
        Err(error) if chain.len() == 1 => return Err(error),
        Err(_) => {
            for half in chain.chunks(chain.len().div_ceil(2)) {
                load_or_halve(half, machines)?;
            }
        }
    }
    Ok(())
}

fn load(chain: &[&Rule]) -> Fallible<RegoVM> {
    let branches = chain.iter().map(|rule| {
        let body = Vec::from_iter(rule.tests.iter().map(condition)).join("\n");
        let body = if body.is_empty() { "true" } else { &body };
        format!(":= \"{}\" if {{\n{body}\n}}", verdict(rule.effect))
    });
    let text = format!("package bench\nverdict {}\n", Vec::from_iter(branches).join(" else "));
    let mut engine = regorus::Engine::new();
    engine.add_policy("bench.rego".to_owned(), text)?;
    let policy = engine.compile_with_entrypoint(&ENTRY.into())?;
    let program = Compiler::compile_from_policy(&policy, &[ENTRY]);
    let mut machine = RegoVM::new();
    machine.load_program(program.map_err(|error| error.to_string())?);
    Ok(machine)
}

fn condition(test: &Test) -> String {
    match test {
        Test::ScopeIs(scope) => format!("input.scope == {scope:?}"),
        Test::TenantIs(tenant) => format!("input.tenant == {tenant:?}"),
        Test::UserIs(user) => format!("input.user == {user:?}"),
        Test::UserIn(users) => format!("input.user in {{\"{}\"}}", users.join("\", \"")),
        Test::AmountAtLeast(bound) => format!("input.amount >= {bound}"),
        Test::AmountBelow(bound) => format!("input.amount < {bound}"),
        Test::PathUnder(directory) => format!("startswith(input.path, \"{directory}/\")"),
        Test::UrlAt(host) => format!("input.host == {host:?}"),
    }
}
