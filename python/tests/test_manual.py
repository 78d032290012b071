"""Runs the manual's Python blocks, and the shell blocks that are marked with this file.

A page has one folder. Its latest policy is `agent.policy` there, and a `text` block that directly
follows a block is what that prints.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.M | re.S)
PAGES = [
    it for it in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if "```python" in it.read_text()
]
assert len(PAGES) >= 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_runs(page):
    ran = 0
    for language, marks, text, shown in BLOCK.findall(page.read_text()):
        if language == "policy":
            Path("agent.policy").write_text(text)
        if "by:python/tests/test_manual.py" not in marks:
            assert language != "python", text
            continue
        program = [sys.executable] if language == "python" else ["bash", "-e"]
        command = [*program, "-c", text]
        done = subprocess.run(command, input="", capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, f"{text}\n{done.stderr}"
        assert not shown or done.stdout == shown
        ran += 1
    assert ran
