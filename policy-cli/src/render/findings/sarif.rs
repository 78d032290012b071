//! Findings as a SARIF 2.1.0 log.

use std::{fs, io};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use policy_eval::tooling::LINTS;
use serde_json::{Value, json};
use url::Url;

use super::location::relative_path;
use super::{Finding, Level, Outcome, message_and_help};
use crate::output::Output;
use crate::render::write_json_line;
use crate::warnings::Code;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Every lint, and then each kind of compile error that occurred.
struct Rule {
    id: &'static str,
    summary: String,
    level: Level,
}

pub(crate) fn write_sarif(outcome: &Outcome, out: &mut Output) -> io::Result<()> {
    let mut rules: Vec<_> = (LINTS.iter())
        .map(|lint| Rule { id: lint.name, summary: lint.summary.into(), level: Level::Warning })
        .collect();
    let mut results = Vec::new();
    for (level, finding) in &outcome.findings {
        let id = finding.code;
        let index = rules.iter().position(|rule| rule.id == id).unwrap_or(rules.len());
        if index == rules.len() {
            let summary = match Code::ALL.into_iter().find(|code| code.name() == id) {
                Some(code) => code.summary().to_owned(),
                None => format!("A problem in the text of the policy: {id}"),
            };
            rules.push(Rule { id, summary, level: *level });
        }
        results.push(result(*level, finding, index));
    }
    let rules: Vec<_> = rules.iter().map(descriptor).collect();
    let failures: Vec<_> = (outcome.unread.iter())
        .map(|cause| json!({ "level": "error", "message": message(cause) }))
        .collect();
    let run = json!({
        "tool": {
            "driver": { "name": "gavel", "version": env!("CARGO_PKG_VERSION"), "rules": rules },
        },
        "invocations": [{
            "executionSuccessful": failures.is_empty(),
            "toolExecutionNotifications": failures,
        }],
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": results,
    });
    write_json_line(out, &json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}

fn descriptor(rule: &Rule) -> Value {
    let summary = message(&rule.summary);
    json!({
        "id": rule.id,
        "shortDescription": summary,
        "fullDescription": summary,
        "help": summary,
        "defaultConfiguration": { "level": rule.level },
    })
}

fn result(level: Level, finding: &Finding, rule_index: usize) -> Value {
    json!({
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": level,
        "message": message(&message_and_help(finding)),
        "locations": [{
            "physicalLocation": {
                "artifactLocation": artifact(&finding.file),
                "region": {
                    "startLine": finding.line,
                    "startColumn": finding.column,
                    "endLine": finding.end_line,
                    "endColumn": finding.end_column,
                },
            },
        }],
    })
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn artifact(file: &str) -> Value {
    let encode = |path| utf8_percent_encode(path, ESCAPED_IN_PATH).to_string();
    if let Some(path) = relative_path(file) {
        return json!({ "uri": encode(&path), "uriBaseId": "%SRCROOT%" });
    }
    let url = fs::canonicalize(file).ok().and_then(|path| Url::from_file_path(path).ok());
    // `Url` follows browsers, which leave these raw where a URI may not.
    let strict = |url: Url| {
        let escapes = [("[", "%5B"), ("]", "%5D"), ("|", "%7C"), ("^", "%5E")];
        escapes.iter().fold(String::from(url), |uri, (raw, escape)| uri.replace(raw, escape))
    };
    json!({ "uri": url.map_or_else(|| encode(file), strict) })
}
