"""The real filesystem, git and memory servers behind one endpoint, for two tenants."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import httpx2
import pytest
from mcp import Client

pytestmark = pytest.mark.anyio

ANA, GUS = uuid4().hex, uuid4().hex


def git(work: Path, *args: str) -> str:
    return subprocess.check_output(["git", "-C", work, *args], text=True)


@pytest.fixture(scope="module")
def work(tmp_path_factory: pytest.TempPathFactory) -> Path:
    work = tmp_path_factory.mktemp("gateway") / "work"
    work.mkdir()
    shutil.copytree(Path(__file__).parent.parent / "gateway", work.parent, dirs_exist_ok=True)
    author = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    git(work, "init", "--quiet", "--initial-branch=main")
    git(work, *author, "commit", "--allow-empty", "-m", "first")
    return work


def url_once_healthy(log: Path) -> str:
    for _ in range(600):
        if found := re.search(r"listening on (http:\S+)/mcp", log.read_text()):
            if httpx2.get(f"{found[1]}/health", trust_env=False).json()["status"] == "ok":
                return f"{found[1]}/mcp"
        time.sleep(0.1)
    pytest.fail(log.read_text())


@contextmanager
def replica(gavel: Path, folder: Path) -> Iterator[str]:
    env = os.environ | {
        "ANA_TOKEN": ANA,
        "GUS_TOKEN": GUS,
        "GAVEL_STORE": os.environ["GAVEL_TEST_POSTGRES"],
        "MEMORY_FILE": str(folder / "memory.jsonl"),
    }
    command, log = [gavel, "serve", "--config", folder / "gavel.toml"], folder / f"{uuid4()}.log"
    with log.open("w") as stderr, subprocess.Popen(command, env=env, stderr=stderr) as process:
        try:
            yield url_once_healthy(log)
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def urls(built: Path, work: Path) -> Iterator[tuple[str, str]]:
    gavel = built / "gavel"
    with replica(gavel, work.parent) as one, replica(gavel, work.parent) as other:
        yield one, other


async def names(client: Client) -> set[str]:
    return {tool.name for tool in (await client.list_tools()).tools}


async def ran(client: Client, name: str, **arguments: object) -> str:
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result
    return result.content[0].text


async def refused(client: Client, name: str, **arguments: object) -> dict[str, str]:
    return (await client.call_tool(name, arguments)).meta["gavel/decision"]


def notes(name: str) -> list[dict[str, object]]:
    return [{"name": name, "entityType": "note", "observations": []}]


async def test_two_tenants_use_three_servers_through_one_endpoint(
    sign_in: Callable, urls: tuple[str, str], work: Path
) -> None:
    word = uuid4().hex
    path, repo = str(work / word), str(work)
    async with sign_in(urls[0], ANA) as ana, sign_in(urls[0], GUS) as gus:
        reading, writing = {"fs__read_text_file"}, {"fs__write_file", "fs__edit_file"}
        assert await names(ana) == reading | writing | {"git__git_log", "git__git_create_branch"}
        assert await names(gus) == reading | {"memory__create_entities", "memory__read_graph"}

        await ran(ana, "fs__write_file", path=path, content="héllo")
        await ran(ana, "git__git_create_branch", repo_path=repo, branch_name=word)
        await ran(gus, "memory__create_entities", entities=notes(word))

        trespasses = [
            await refused(gus, "fs__write_file", path=path, content="trespass"),
            await refused(gus, "git__git_create_branch", repo_path=repo, branch_name="trespass"),
            await refused(ana, "memory__create_entities", entities=notes("trespass")),
        ]
        assert [it["status"] for it in trespasses] == ["denied"] * 3

        assert await ran(gus, "fs__read_text_file", path=path) == "héllo"
        assert "first" in await ran(ana, "git__git_log", repo_path=repo)
        for held in [git(work, "branch"), await ran(gus, "memory__read_graph")]:
            assert word in held and "trespass" not in held


async def test_a_call_asked_on_one_replica_runs_once_approved_on_the_other_once(
    sign_in: Callable, built: Path, urls: tuple[str, str], work: Path
) -> None:
    tally = work / uuid4().hex
    tally.write_text("runs:")
    edit = {"path": str(tally), "edits": [{"oldText": "runs:", "newText": "runs:I"}]}
    async with sign_in(urls[0], ANA) as one, sign_in(urls[1], ANA) as other:
        asked = await refused(one, "fs__edit_file", **edit)
        assert (asked["status"], tally.read_text()) == ("pending", "runs:")

        store = ["--store", os.environ["GAVEL_TEST_POSTGRES"]]
        approve = [built / "gavel", "approvals", "approve", asked["approvalId"], *store]
        subprocess.run(approve, check=True)
        await ran(other, "fs__edit_file", **edit)

        for client in [one, other]:
            again = await refused(client, "fs__edit_file", **edit)
            assert again["status"] == "pending" and again["approvalId"] != asked["approvalId"]
        assert tally.read_text() == "runs:I"
