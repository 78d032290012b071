//! Deciding without building JSON.

use policy_eval::Verdict::{Allow, Ask, Deny};
use policy_eval::{Call, Fields, Policy, Request, Root, Value};

const POLICY: &str = r#"
allow repo.push where args.files.path under "/srv" and any roles = dev
ask repo.push where args.size > 100
deny repo.push where args.force = true unless user = ana
"#;

struct File(&'static str);

struct Push {
    user: String,
    roles: Vec<&'static str>,
    files: Vec<File>,
    size: f64,
    force: Option<bool>,
}

impl Fields for File {
    fn field(&self, key: &str) -> Value<'_> {
        if key == "path" { Value::from(&self.0) } else { Value::NULL }
    }
}

impl policy_eval::AsValue for File {
    fn as_value(&self) -> Value<'_> {
        Value::object(self)
    }
}

impl Fields for Push {
    fn field(&self, key: &str) -> Value<'_> {
        match key {
            "files" => Value::list(&self.files),
            "size" => self.size.into(),
            "force" => Value::from(&self.force),
            _ => Value::NULL,
        }
    }
}

impl Call for Push {
    fn action(&self) -> &str {
        "repo.push"
    }

    fn attribute(&self, root: Root) -> Value<'_> {
        match root {
            Root::Args => Value::object(self),
            Root::User => Value::from(&self.user),
            Root::Roles => Value::from(&self.roles),
            _ => Value::NULL,
        }
    }
}

fn push() -> Push {
    let files = vec![File("/srv/a"), File("/srv/b")];
    Push { user: "bo".into(), roles: vec!["qa", "dev"], files, size: 1.0, force: None }
}

fn decide(call: &impl Call) -> (policy_eval::Verdict, bool) {
    let policy = Policy::compile("push.policy", POLICY).unwrap();
    let decision = policy.decide(call);
    (decision.verdict(), decision.is_unsure())
}

#[test]
fn a_struct_is_decided_by_its_fields() {
    assert_eq!(decide(&push()), (Allow, false));
    assert_eq!(decide(&Push { size: 100.5, ..push() }), (Ask, false));
    assert_eq!(decide(&Push { force: Some(true), ..push() }), (Deny, false));
    assert_eq!(decide(&Push { force: Some(true), user: "ana".into(), ..push() }), (Allow, false));
    assert_eq!(decide(&Push { roles: Vec::new(), ..push() }), (Deny, false));
}

#[test]
fn every_struct_in_a_list_must_pass_an_allow() {
    let files = vec![File("/srv/a"), File("/etc/passwd")];
    assert_eq!(decide(&Push { files, ..push() }), (Deny, false));
    assert_eq!(decide(&Push { files: Vec::new(), ..push() }), (Deny, false));
}

#[test]
fn a_number_that_json_cannot_hold_is_unsure() {
    for size in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert_eq!(decide(&Push { size, ..push() }), (Ask, true), "{size}");
    }
}

#[test]
fn a_request_borrows_structs_and_plain_values_alike() {
    let args = Push { force: Some(true), ..push() };
    let request = Request::new("repo.push").args(Value::object(&args)).roles(&["dev"]);
    assert_eq!(decide(&request.user("ana")), (Allow, false));
    assert_eq!(decide(&request.with(Root::User, "bo")), (Deny, false));
    assert_eq!(decide(&request), (Deny, true));
}

#[test]
fn a_list_that_holds_itself_is_unsure() {
    struct Endless;
    impl policy_eval::Items for Endless {
        fn count(&self) -> usize {
            1
        }

        fn item(&self, _: usize) -> Value<'_> {
            Value::list(self)
        }
    }
    let request = Request::new("repo.push").args(Value::list(&Endless)).user("bo");
    assert_eq!(decide(&request), (Deny, true));
}
