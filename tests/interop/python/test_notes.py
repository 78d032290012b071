"""The guarded example server. Its journal has a line for each request that reached a handler."""

from collections.abc import AsyncIterator, Callable
from pathlib import Path

import pytest
from mcp import Client, MCPError

pytestmark = pytest.mark.anyio

REFUSED_CALLS = [
    ("write_note", {"name": "welcome", "text": "x"}, "denied", "the policy denies it"),
    ("write_note", {"name": "draft-1", "text": "x", "Name": "welcome"}, "invalid", "args.Name"),
    ("read_note", {"name": "private-diary"}, "denied", "not for agents"),
    ("delete_note", {"name": "welcome"}, "pending", "needs a person's approval"),
    ("erase_all", {}, "denied", "the policy denies it"),
    ("unlisted", {}, "invalid", "no such tool"),
]


@pytest.fixture
def journal(tmp_path: Path) -> Path:
    return tmp_path / "journal"


@pytest.fixture
async def client(connect: Callable, built: Path, journal: Path) -> AsyncIterator[Client]:
    async with connect(built / "examples/notes", journal) as client:
        yield client


async def test_lists_hide_only_what_can_never_run(client: Client) -> None:
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["delete_note", "read_note", "write_note"]
    assert [item.name for item in (await client.list_resources()).resources] == ["welcome"]
    assert [item.name for item in (await client.list_prompts()).prompts] == ["welcome"]


async def test_an_allowed_call_runs(client: Client, journal: Path) -> None:
    saved = await client.call_tool("write_note", {"name": "draft-1", "text": "héllo"})
    assert saved.structured_content == {"uri": "note://draft-1"}
    read = await client.call_tool("read_note", {"name": "draft-1"})
    assert read.content[0].text == "héllo"
    assert journal.read_text() == "write draft-1\nread draft-1\n"


async def test_a_refused_call_never_reaches_the_handler(client: Client, journal: Path) -> None:
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools["write_note"].output_schema
    for name, args, status, why in REFUSED_CALLS:
        result = await client.call_tool(name, args)
        assert result.is_error
        assert result.structured_content is None
        assert result.meta["gavel/decision"]["status"] == status
        [block] = result.content
        assert why in block.text
    assert journal.read_text() == ""


async def test_resources_and_prompts_are_decided(client: Client, journal: Path) -> None:
    for request, target in [
        (client.read_resource, "note://private-diary"),
        (client.get_prompt, "private-diary"),
    ]:
        with pytest.raises(MCPError) as refused:
            await request(target)
        assert refused.value.data["status"] == "denied"
    assert journal.read_text() == ""

    assert (await client.read_resource("note://welcome")).contents[0].text == "Hello."
    assert "Hello." in (await client.get_prompt("welcome")).messages[0].content.text
    assert journal.read_text() == "read welcome\nread welcome\n"
