"""The program in the wheel works on a Python agent's store."""

import json
import re
import subprocess
import urllib.parse
import urllib.request

import pytest

import gavel


def test_approvals_are_answered_from_the_command_line(make_guard, cli):
    pay = make_guard("ask pay").tool("pay")(lambda amount: amount)
    with gavel.caller(user="ana"):
        with pytest.raises(gavel.Pending) as pending:
            pay(80)
        assert pending.value.approval_id in cli("approvals", "list")
        cli("approvals", "approve", pending.value.approval_id)
        assert pay(80) == 80


def test_all_is_recorded_by_the_time_the_program_ends(script, cli, monkeypatch):
    monkeypatch.setenv("GAVEL_STORE", "shared.db")
    script("""
import gavel
pay = gavel.Guard(gavel.Policy("allow pay\\nlimit pay to 9 per day")).tool("pay")(lambda: None)
pay(), pay()
""")
    assert json.loads(cli("report", "--format", "json"))["calls"] == 2
    assert cli("audit", "export").count('"status":"ok"') == 2
    assert "limit pay to 9 per day" in cli("limits")
    cli("audit", "verify")


def test_the_console_shows_a_waiting_call(make_guard):
    with pytest.raises(gavel.Pending):
        make_guard("ask pay").tool("pay")(lambda order: None)("order-4711")
    command = ["gavel", "console", "--listen", "127.0.0.1:0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as console:
        try:
            shown = ""
            while not ("secret " in shown and "http://" in shown):
                assert (line := console.stdout.readline()), shown
                shown += line
            assert "order-4711" in log_in(shown)
        finally:
            console.terminate()


def log_in(shown):
    """The first page, for the user and the secret that the console has printed."""
    origin = re.search(r"http://[\d.:]+", shown)[0]
    form = dict(re.findall(r"^(user|secret) +(.*)$", shown, re.M))
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    page = browser.open(f"{origin}/login").read().decode()
    form["csrf"] = re.search(r'name="csrf" value="(.*?)"', page)[1]
    body = urllib.parse.urlencode(form).encode()
    login = urllib.request.Request(f"{origin}/login", body, {"Origin": origin})
    return browser.open(login).read().decode()
