"""From an unguarded server to a working policy: observe, report, suggest, enforce."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from mcp.types import ElicitRequestParams, ElicitResult

pytestmark = pytest.mark.anyio

Call = tuple[str, dict[str, str]]


@dataclass
class Server:
    command: list[str | Path]
    read: Call
    write: Callable[[str], Call]
    unused: Call
    written: Callable[[], str]


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def filesystem(folder: Path) -> Server:
    note = folder / "note.txt"
    note.write_text("first")
    return Server(
        command=["mcp-server-filesystem", folder],
        read=("read_text_file", {"path": str(note)}),
        write=lambda text: ("write_file", {"path": str(note), "content": text}),
        unused=("create_directory", {"path": str(folder / "new")}),
        written=note.read_text,
    )


def git(folder: Path) -> Server:
    author = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    output("git", "-C", folder, "init", "--quiet", "--initial-branch=main")
    output("git", "-C", folder, *author, "commit", "--allow-empty", "-m", "first")
    repo = {"repo_path": str(folder)}
    return Server(
        command=["mcp-server-git"],
        read=("git_log", repo),
        write=lambda name: ("git_create_branch", {**repo, "branch_name": name}),
        unused=("git_reset", repo),
        written=lambda: output("git", "-C", folder, "branch"),
    )


@pytest.mark.parametrize("prepare", [filesystem, git])
async def test_the_journey(
    connect: Callable, built: Path, tmp_path: Path, prepare: Callable[[Path], Server]
) -> None:
    (tmp_path / "work").mkdir()
    server = prepare(tmp_path / "work")
    gavel, store, policy = built / "gavel", ["--store", tmp_path / "db"], tmp_path / "agent.policy"
    wrap = [gavel, "wrap", "--name", "s", *store]

    async with connect(*wrap, "--observe", "--", *server.command) as client:
        assert "first" in (await client.call_tool(*server.read)).content[0].text
        await client.call_tool(*server.write("observed"))
    assert "observed" in server.written()

    used = {server.read[0], server.write("")[0]}
    report = json.loads(output(gavel, "report", "--format", "json", *store))
    assert {it["action"]: it["calls"] for it in report["actions"]} == {f"s.{it}": 1 for it in used}
    policy.write_text(output(gavel, "suggest", *store))

    questions: list[str] = []

    async def answer(_: object, params: ElicitRequestParams) -> ElicitResult:
        questions.append(params.message)
        if "wanted" in params.message:
            return ElicitResult(action="accept", content={})
        return ElicitResult(action="decline")

    enforcing = [*wrap, "-p", policy, "--", *server.command]
    async with connect(*enforcing, elicitation_callback=answer) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == used
        assert not (await client.call_tool(*server.read)).is_error
        denied = await client.call_tool(*server.unused)
        assert denied.meta["gavel/decision"]["status"] == "denied"
        assert questions == []

        declined = await client.call_tool(*server.write("declined"))
        assert declined.meta["gavel/decision"]["status"] == "rejected"
        assert "declined" not in server.written()
        assert not (await client.call_tool(*server.write("wanted"))).is_error
        assert "wanted" in server.written()
        assert len(questions) == 2
