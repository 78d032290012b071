"""An ask that the client cannot answer: pending, an answer on the command line, and a retry."""

import json
import subprocess
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from mcp import Client
from mcp.types import CallToolResult

pytestmark = pytest.mark.anyio


@dataclass
class Desk:
    client: Client
    gavel: Path
    store: Path
    note: Path

    async def write(self, text: str) -> CallToolResult:
        return await self.client.call_tool("write_file", {"path": str(self.note), "content": text})

    async def ask(self, text: str) -> str:
        """The id of the approval that this write waits for."""
        result = await self.write(text)
        assert result.is_error
        assert result.structured_content is None
        assert result.meta["gavel/decision"]["status"] == "pending"
        return result.meta["gavel/decision"]["approvalId"]

    def approvals(self, *words: str) -> bytes:
        return subprocess.check_output([self.gavel, "approvals", *words, "--store", self.store])


@pytest.fixture
async def desk(connect: Callable, built: Path, tmp_path: Path) -> AsyncIterator[Desk]:
    gavel, store, policy, work = built / "gavel", tmp_path / "db", tmp_path / "p", tmp_path / "work"
    work.mkdir()
    policy.write_text("ask fs.write_file\n")
    wrap = [gavel, "wrap", "--name", "fs", "-p", policy, "--store", store]
    async with connect(*wrap, "--", "mcp-server-filesystem", work) as client:
        [tool] = (await client.list_tools()).tools
        assert tool.output_schema
        yield Desk(client, gavel, store, work / "note.txt")


async def test_pending_approve_retry(desk: Desk) -> None:
    approval = await desk.ask("héllo")
    assert await desk.ask("héllo") == approval
    [waiting] = json.loads(desk.approvals("list", "--format", "json"))["approvals"]
    assert (waiting["id"], waiting["args"]["content"]) == (approval, "héllo")

    desk.approvals("approve", approval)
    assert await desk.ask("other") != approval
    assert not desk.note.exists()
    result = await desk.write("héllo")
    assert not result.is_error
    assert "note.txt" in result.structured_content["content"]
    assert desk.note.read_text(encoding="utf-8") == "héllo"
    assert await desk.ask("héllo") != approval


async def test_a_rejection_arrives_with_its_reason(desk: Desk) -> None:
    desk.approvals("reject", await desk.ask("x"), "--reason", "not before Zoë has read it")
    result = await desk.write("x")
    assert result.is_error
    assert result.meta["gavel/decision"]["status"] == "rejected"
    assert "not before Zoë has read it" in result.content[0].text
    assert not desk.note.exists()
