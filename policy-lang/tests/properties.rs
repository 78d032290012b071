//! What holds for any text.

use policy_lang::tree::{Attribute, Check, Literal};
use policy_lang::{Root, parse, quote, request_from_assignments};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::test;

const STARTS: &[&str] = &[
    "",
    "allow a ",
    "ask a where ",
    "deny a where args.a ",
    "let x = ",
    "limit a to 1 ",
    "expect ask a with args.a = ",
];
const TOKENS: &str = "allow deny default let limit expect where unless except via because to of per by else for with \
    and or not has any in like matches under at = != < ( ) [ ] { } , : . $x $user args.a roles 1 1e999 5m \
    \" ' \\ \"/a\" '**/' # // * é “ \n \r \t \u{A0} \u{FEFF} \u{1B}";

fn policy_like() -> impl Strategy<Value = String> {
    let token = prop_oneof![
        9 => select(TOKENS.split(' ').collect::<Vec<_>>()).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    let statement =
        (select(STARTS), prop::collection::vec(token, 0..6), select(&[" ", " ", ""][..]))
            .prop_map(|(start, tokens, gap)| format!("{start}{}\n", tokens.join(gap)));
    prop::collection::vec(statement, 1..4).prop_map(|statements| statements.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_a_tree_or_printable_errors(text in policy_like()) {
        if let Err(errors) = parse("a", &text) {
            prop_assert!(!errors.is_empty());
            for error in errors {
                prop_assert!(error.help().is_some());
                prop_assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n'));
            }
        }
        if let Err(error) = request_from_assignments("a", &[&text]) {
            prop_assert!(!error.contains(char::is_control));
        }
    }

    #[test]
    fn quoted_text_and_attributes_read_back(characters in prop::collection::vec(any::<char>(), 0..6)) {
        let text = String::from_iter(characters);
        let attribute = Attribute { root: Root::Args, keys: vec![text.as_str().into()] };
        let test = test(&format!("{attribute} = {}", quote(&text)));
        prop_assert_eq!(test.target.value.attributes(), [attribute]);
        prop_assert!(matches!(test.check, Check::Equals(Literal::String(found)) if found == text));
    }
}
