use mcp_binding::Policy;

#[test]
fn the_example_policy_meets_its_expectations() {
    let text = include_str!("../../examples/notes/notes.policy");
    let policy = Policy::compile("notes.policy", text).unwrap();
    assert_ne!(policy.expectations().count(), 0);
    for expectation in policy.expectations() {
        let verdict = policy.decide(&expectation.request()).verdict();
        assert_eq!(verdict, expectation.verdict(), "{}", expectation.text());
    }
}
