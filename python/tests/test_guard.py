import asyncio
import http.server
import json
import os
import pickle
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

import gavel


def pay(amount):
    return amount


def refusal(function, *args):
    with pytest.raises(gavel.Refused) as error:
        function(*args)
    return error.value


def test_a_refusal_is_typed_and_holds_the_text_for_the_model(make_guard):
    guard = make_guard('allow pay\ndeny pay where args.amount > 5 because "too much"')
    denied = refusal(guard.tool("pay")(pay), 6)
    assert type(denied) is gavel.Denied
    assert str(denied).startswith("`pay` did not run: the policy denies it (too much).")
    assert (denied.cause, denied.details["rule"]["line"]) == ("policy", 2)
    assert str(pickle.loads(pickle.dumps(denied))) == denied.message


def test_a_limit_holds(make_guard):
    guarded = make_guard("allow pay\nlimit pay to 100 of args.amount per day").tool("pay")(pay)
    assert guarded(60) == 60
    limited = refusal(guarded, 60)
    assert type(limited) is gavel.Limited
    assert timedelta(hours=23) < limited.retry_after <= timedelta(days=1)
    assert refusal(guarded, 500).retry_after is None
    assert guarded(40) == 40


def test_an_approval_needs_its_channel_and_runs_once(make_guard):
    finance = gavel.Channel("finance", roles=["finance"], approvers=2)
    guard = make_guard("ask pay via finance", channels=[finance])
    guarded = guard.tool("pay")(pay)
    first = refusal(guarded, 5).approval_id
    with pytest.raises(gavel.AnswerError):
        guard.approve(first, user="dee")
    assert not guard.approve(first, user="bo", roles=["finance"])
    assert guard.approve(first, user="cy", roles=["finance"])
    assert type(refusal(guarded, 6)) is gavel.Pending
    assert type(refusal(guard.tool("pay")(lambda amount: amount), 5)) is gavel.Pending
    assert guarded(5) == 5

    guard.reject(refusal(guarded, 5).approval_id, user="bo", roles=["finance"], reason="paid")
    rejected = refusal(guarded, 5)
    assert (type(rejected), rejected.details["rejection"]) == (gavel.Rejected, "paid")


def test_an_answer_can_stand_for_later_calls(make_guard):
    guard = make_guard("ask pay")
    guarded = guard.tool("pay")(pay)
    with gavel.caller(user="ana"):
        guard.approve(refusal(guarded, 5).approval_id, user="bo", lasting=timedelta(hours=1))
        assert [guarded(5), guarded(6)] == [5, 6]


def test_a_webhook_hears_of_an_approval(make_guard):
    bodies = queue.Queue()

    class Receiver(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.put(self.rfile.read(int(self.headers["content-length"])).decode())
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}"
            channel = gavel.Channel("default", webhook=url, webhook_secret="s" * 32, slack=url)
            pending = refusal(make_guard("ask pay", channels=[channel]).tool("pay")(pay), 5)
            assert all(pending.approval_id in bodies.get(timeout=60) for _ in range(2))
        finally:
            server.shutdown()


def test_each_ending_is_recorded(make_guard, audit):
    guard = make_guard("allow a")

    @guard.tool("a")
    async def end(how):
        if how != "ok":
            raise {"error": ValueError, "cancel": asyncio.CancelledError}[how]

    asyncio.run(end("ok"))
    for how, error in [("error", ValueError), ("cancel", asyncio.CancelledError)]:
        with pytest.raises(error):
            asyncio.run(end(how))
    outcomes = [entry for entry in audit(guard) if entry.startswith("outcome")]
    assert outcomes == ["outcome ok", "outcome error", "outcome unknown"]


def test_a_read_only_tool_has_the_scope_read(make_guard):
    guard = make_guard("allow pay where scope = read")
    assert guard.tool("pay", read_only=True)(pay)(5) == 5
    assert type(refusal(guard.tool("pay")(pay), 5)) is gavel.Denied


def test_an_observer_refuses_nothing_and_keeps_no_text(cli, caplog):
    with gavel.Guard(mode="observe") as guard:
        guarded, odd = guard.tool("pay")(pay), object()
        guard.tool("unused")(pay)
        assert [guarded("PLANTED"), guarded(odd), guarded(odd)] == ["PLANTED", odd, odd]
    assert caplog.text.count("would be refused") == 1
    report = json.loads(cli("report", "--format", "json"))
    assert (report["observed_calls"], report["never_called"]) == (3, ["unused"])
    assert not any(b"PLANTED" in it.read_bytes() for it in Path().rglob("*") if it.is_file())


def test_a_shadow_changes_nothing_and_is_reported(make_guard, cli):
    Path("next.policy").write_text("deny pay")
    guard = make_guard("allow pay", shadow="next.policy")
    assert guard.tool("pay")(pay)(5) == 5
    guard.flush()
    assert "next.policy:1" in cli("report")


def test_files_are_reloaded_and_a_broken_one_is_logged(until, caplog, tmp_path):
    file = tmp_path / "agent.policy"
    file.write_text("allow pay")
    with gavel.Guard("agent.policy") as guard:
        guarded = guard.tool("pay")(pay)
        os.chdir("/")
        file.write_text("alow pay")
        until(lambda: "POLICY NOT RELOADED" in caplog.text)
        assert "agent.policy:1:1" in caplog.text
        assert guarded(5) == 5
        caplog.set_level("INFO", "gavel")
        file.write_text("deny pay")
        until(lambda: "reloaded the policy" in caplog.text)
        assert type(refusal(guarded, 5)) is gavel.Denied
        with pytest.raises(gavel.ConfigError, match="follows its files"):
            guard.reload(gavel.Policy("allow pay"))


def test_a_policy_object_is_reloaded_by_hand(make_guard):
    guard = make_guard("allow pay")
    guarded = guard.tool("pay")(pay)
    with pytest.raises(gavel.ConfigError, match="no channel named"):
        guard.reload(gavel.Policy("ask pay via nobody"))
    assert guarded(5) == 5
    guard.reload(gavel.Policy("deny pay"))
    assert type(refusal(guarded, 5)) is gavel.Denied


@pytest.mark.parametrize(
    ("policy", "settings", "error", "cause"),
    [
        ("# soon", {}, gavel.PolicyError, "has no rule"),
        ("ask a via finance", {}, gavel.ConfigError, "no channel named"),
        ("allow a", {"mode": "observing"}, gavel.ConfigError, "is no mode"),
        ("allow a", {"mode": "production", "store": ":memory:"}, gavel.ConfigError, "durable"),
        ("allow a", {"store": "mysql://ana:pw@host/db"}, gavel.StoreError, "another kind"),
        ("allow a", {"store": ""}, gavel.StoreError, "empty"),
        ("allow a", {"channels": [gavel.Channel("a", roles="hr")]}, TypeError, "roles"),
        ("allow a", {"channels": [gavel.Channel("a", webhook="x")]}, gavel.ConfigError, "secret"),
    ],
)
def test_a_guard_that_cannot_work_is_not_made(make_guard, policy, settings, error, cause):
    with pytest.raises(error, match=cause):
        make_guard(policy, **settings)


def test_a_guard_needs_a_policy():
    with pytest.raises(gavel.ConfigError, match="needs a policy"):
        gavel.Guard([])


def test_a_closed_guard_runs_nothing(make_guard):
    guard = make_guard("allow pay")
    guarded = guard.tool("pay")(pay)
    guard.close()
    with pytest.raises(gavel.ConfigError, match="closed"):
        guarded(5)


def test_a_lost_store_runs_nothing(make_guard):
    guard = make_guard("allow pay", store="gavel.db")
    guarded = guard.tool("pay")(pay)
    os.remove("gavel.db")
    assert refusal(guarded, 5).cause == "store"
    with pytest.raises(gavel.StoreError):
        guard.close()


def test_a_call_that_is_approved_after_closing_does_not_run(make_guard, cli, until):
    guard = make_guard("ask pay", channels=[gavel.Channel("default", wait=timedelta(seconds=60))])
    with ThreadPoolExecutor(1) as threads:
        call = threads.submit(guard.tool("pay")(pay), 5)
        approval = until(guard.approvals)[0]
        guard.close()
        cli("approvals", "approve", approval["id"])
        assert type(call.exception(60)) is gavel.ConfigError


def test_a_closed_observer_runs_the_call_and_says_so(make_guard, caplog):
    guard = make_guard("deny pay", mode="observe")
    guarded = guard.tool("pay")(pay)
    guard.close()
    assert guarded(5) == 5
    assert "pay runs without being recorded: the guard is closed" in caplog.text


def test_guards_on_one_store_leave_each_others_approvals_alone(make_guard):
    first = make_guard("ask pay")
    approval = refusal(first.tool("pay")(pay), 5).approval_id
    make_guard("allow other")
    assert first.approve(approval, user="bo")
