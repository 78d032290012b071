import json
from pathlib import Path

import pytest

import gavel

SHOP = """allow refund.issue
ask refund.issue where args.amount > 50 via finance because "money leaves"
"""


def refund(amount):
    return {"action": "refund.issue", "user": "ana", "args": {"amount": amount}}


def test_a_decision_names_its_rule():
    policy = gavel.Policy(SHOP, "shop.policy")
    assert policy.decide(refund(50)).allowed
    asked = policy.decide(refund(50.5))
    assert (asked.verdict, asked.allowed, asked.unsure) == ("ask", False, False)
    assert (asked.rule.file, asked.rule.line, asked.reason) == ("shop.policy", 2, "money leaves")
    unwritten = policy.decide({"action": "other"})
    assert (unwritten.verdict, unwritten.rule) == ("deny", None)


def test_a_bool_is_not_a_number():
    assert gavel.Policy(SHOP).decide(refund(True)).unsure


def test_a_decision_cannot_be_taken_for_true():
    with pytest.raises(TypeError, match="allowed"):
        bool(gavel.Policy(SHOP).decide({"action": "other"}))


def test_an_explanation_is_the_command_lines(cli):
    Path("shop.policy").write_text(SHOP)
    Path("calls").write_text(json.dumps(refund("lots")))
    theirs = json.loads(cli("eval", "-p", "shop.policy", "--requests", "calls", "--explain"))
    ours = gavel.Policy.from_files("shop.policy").explain(refund("lots"))
    assert ours == {"limits": [], "steps": [], **theirs}
    assert ours["doubts"][0]["attribute"] == "args.amount"


def test_an_error_underlines_its_source():
    with pytest.raises(gavel.PolicyError) as error:
        gavel.Policy("allow a\nallow b where usr = ana\n", "a.policy")
    assert "a.policy:2:15" in str(error.value)
    assert "2 | allow b where usr = ana\n  |               ^^^" in str(error.value)


def test_a_limit_is_never_passed_over_silently():
    policy = gavel.Policy("allow a\nlimit a to 1 per day")
    with pytest.raises(gavel.PolicyError, match="(?s)needs state.*ignore_limits"):
        policy.decide({"action": "a"})
    assert policy.decide({"action": "a"}, ignore_limits=True).allowed
    assert [limit["line"] for limit in policy.explain({"action": "a"})["limits"]] == [2]


def test_files_are_layers_however_they_were_saved():
    Path("team.policy").write_bytes(b"\xef\xbb\xbfallow git.*\r\n")
    Path("org.policy").write_text("default allow\ndeny git.push")
    policy = gavel.Policy.from_files("team.policy", Path("org.policy"))
    verdicts = [policy.decide({"action": it}).verdict for it in ("git.log", "git.push")]
    assert verdicts == ["allow", "deny"]


def test_an_unreadable_file_is_named():
    Path("wide.policy").write_text("allow a", encoding="utf-16")
    for name, cause in [("wide.policy", "UTF-8"), ("absent.policy", "No such file")]:
        with pytest.raises(gavel.PolicyError, match=f"{name}.*{cause}"):
            gavel.Policy.from_files(name)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"user": "ana"}, "needs an `action`"),
        ({"action": "a", "usr": "ana"}, "`usr` is not an attribute"),
        ({"action": "a", "args": {"day": object()}}, "type `object`"),
        ("a", "must be a JSON object"),
    ],
)
def test_a_malformed_request_is_an_error(bad, cause):
    with pytest.raises(gavel.RequestError, match=cause):
        gavel.Policy("allow *").decide(bad)
