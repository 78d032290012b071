import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import gavel

PROGRAM = Path(sys.executable).with_name("gavel")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may touch the real user's store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=":")
    for name in ("XDG_STATE_HOME", "GAVEL_STORE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def make_guard():
    made = []

    def make(policy, **settings):
        made.append(gavel.Guard(gavel.Policy(policy), **settings))
        return made[-1]

    yield make
    for guard in made:
        guard.close()


@pytest.fixture
def cli():
    """Runs the program that the wheel installed."""

    def run(*arguments):
        done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def audit(cli):
    """The event and status of each entry in the guard's log."""

    def read(guard):
        guard.flush()
        entries = map(json.loads, cli("audit", "export").splitlines())
        return [f"{entry['event']} {entry['status']}" for entry in entries]

    return read


@pytest.fixture
def script():
    """Runs Python in a process of its own."""

    def run(text):
        command = [sys.executable, "-c", text]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def until():
    """Waits for a function to return something true."""

    def wait(find):
        deadline = time.monotonic() + 60
        while not (found := find()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)
        return found

    return wait
