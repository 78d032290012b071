"""Guarded functions as the tools of real frameworks."""

import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from pydantic_ai import Agent, RunContext
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import gavel

POLICY = """
allow refund.issue where user = ana
allow order.get
ask refund.issue where args.amount > 50 if allowed
limit refund.issue to 100 of args.amount per day
"""

SERVER = '''
import gavel
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

guard = gavel.Guard("agent.policy", raises=ToolError)
server = MCPServer("shop")

@server.tool()
@guard.tool("refund.issue")
def refund(order: str, amount: int = 60) -> str:
    """Pays an order back."""
    return f"refunded {amount}"

@server.tool()
@guard.tool("order.get", ignore=["ctx"])
async def order(ctx: Context, number: int) -> str:
    return f"order {number}"

with gavel.caller(user="ana"):
    server.run()
'''


def test_a_server_of_the_mcp_sdk(cli):
    Path("agent.policy").write_text(POLICY)
    Path("server.py").write_text(SERVER)

    async def main():
        server = StdioServerParameters(command=sys.executable, args=["server.py"])
        async with Client(server) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                return result.is_error, result.content[0].text

            refund, order = (await client.list_tools()).tools
            assert refund.description == "Pays an order back."
            assert refund.input_schema["properties"]["amount"]["default"] == 60
            assert list(order.input_schema["properties"]) == ["number"]

            assert await call("order", number=7) == (False, "order 7")
            is_error, text = await call("refund", order="A")
            assert is_error and "needs a person's approval" in text
            cli("approvals", "approve", text.split("that approval ")[1].split()[0])
            assert await call("refund", order="A") == (False, "refunded 60")
            is_error, text = await call("refund", order="B", amount=50)
            assert is_error and "would pass a limit" in text

    asyncio.run(main())


def test_an_agent_of_pydantic_ai(make_guard):
    guard, paid, heard = make_guard(POLICY, raises=ToolFailed), [], []
    amounts = iter([40, 40, 40, 500])

    def model(messages, info):
        assert info.function_tools[0].description == "Pays an order back."
        heard.extend(part.content for part in messages[-1].parts if hasattr(part, "tool_name"))
        if amount := next(amounts, None):
            return ModelResponse([ToolCallPart("refund", {"amount": amount})])
        return ModelResponse([TextPart("done")])

    agent = Agent(FunctionModel(model))

    @agent.tool
    @guard.tool("refund.issue", ignore=["ctx"])
    def refund(ctx: RunContext, amount: int) -> str:
        """Pays an order back."""
        paid.append(amount)
        return "paid"

    with gavel.caller(user="ana"):
        assert agent.run_sync("Refund my orders").output == "done"
    assert paid == [40, 40]
    assert heard[:2] == ["paid", "paid"]
    assert ["would pass a limit" in text for text in heard[2:]] == [True, True]
