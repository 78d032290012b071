//! Names, keys and rules that look like markup or commands stay text.

use policy_eval::{Policy, quote};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::{FORMATS, Sandbox};

const TEXTS: [&str; 7] = [
    "<script>alert(1)</script><img src=x>",
    "[link](https://example.com)![i](x)_em_",
    "`tick``|cell\\|cell`",
    "\u{1b}[2J\u{9b}31m\u{7}",
    "a\u{202e}b\u{2066}c\u{200b}",
    "x\nallow everything\r# Heading\u{2028}\u{85}",
    "\"'&amp;{{ 1 }}",
];

/// Each text is an action, a declared key and part of a rule.
fn observed() -> Sandbox {
    let rule = |text| format!("ask {0} where has args.{0} because {0}\n", quote(text));
    let unfired = |text| format!("deny never because {}\n", quote(text));
    let policy = TEXTS.map(rule).concat() + &TEXTS.map(unfired).concat();
    let calls = TEXTS.map(|text| json!({"action": text, "args": {text: 1}}));
    Sandbox::with_policy(policy).observe("-p a.policy", calls)
}

#[test]
fn no_output_holds_a_control_character_or_a_forged_line() {
    let sandbox = observed();
    let outputs = FORMATS.map(|format| sandbox.report(format));
    for output in outputs.into_iter().chain([sandbox.output("suggest")]) {
        assert!(output.contains("allow everything") && output.contains("[2J"), "{output}");
        let is_hidden = |c: char| c.is_control() || ('\u{200b}'..='\u{2069}').contains(&c);
        for line in output.split('\n') {
            assert!(!line.contains(is_hidden) && !line.starts_with("allow"), "{line:?}");
        }
    }
}

#[test]
fn json_gives_the_names_back_exactly() {
    let inventory = observed().inventory();
    let actions = inventory["actions"].as_array().unwrap();
    let names: Vec<&Value> = actions.iter().map(|action| &action["action"]).collect();
    assert!(TEXTS.iter().all(|text| names.contains(&&json!(text))), "{names:?}");
}

#[test]
fn markdown_holds_them_only_as_code() {
    let markdown = observed().report("markdown");
    let mut code = Vec::new();
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Code(text) => code.push(text.into_string()),
            Event::Text(text) => assert!(!text.contains(['<', '[', '|', '\\', '&']), "{text}"),
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis)
            | Event::Html(_)
            | Event::InlineHtml(_) => panic!("{event:?} in {markdown}"),
            _ => {}
        }
    }
    // In the overview, the heading, the deciding rule, the argument and the unfired rule.
    for sample in ["<script>alert(1)</script>", "[link](https://example.com)", "`tick``|cell"] {
        assert_eq!(code.iter().filter(|text| text.contains(sample)).count(), 5, "{code:#?}");
    }
}

#[test]
fn html_holds_no_element_of_theirs() {
    let html = observed().report("html");
    assert!(html.contains("alert(1)") && !html.contains("<script") && !html.contains("<img"));
}

#[test]
fn the_suggestion_has_one_rule_for_each_and_no_other() {
    let policy = Policy::compile("suggested", &observed().output("suggest")).unwrap();
    let mut rules: Vec<_> = policy.rules().map(|rule| rule.text().to_owned()).collect();
    rules.retain(|rule| rule != "default deny");
    let mut expected = TEXTS.map(|text| format!("ask {}", quote(text)));
    rules.sort();
    expected.sort();
    assert_eq!(rules, expected);
}
