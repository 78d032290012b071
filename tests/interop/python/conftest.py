"""The official Python client in each protocol era, and the programs that `run` built."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

MODES = {"2025-11-25": "legacy", "2026-07-28": "auto"}


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(scope="session")
def built() -> Path:
    return Path(os.environ["GAVEL_BUILD_DIR"])


@pytest.fixture(params=MODES)
def connect(request: pytest.FixtureRequest) -> Callable[..., AbstractAsyncContextManager[Client]]:
    """Connects to a command over stdio. A test that uses this runs once for each era."""

    @asynccontextmanager
    async def start(command: Path, *args: str | Path, **options: object) -> AsyncIterator[Client]:
        server = StdioServerParameters(command=str(command), args=[str(arg) for arg in args])
        mode = MODES[request.param]
        async with Client(server, mode=mode, read_timeout_seconds=30, **options) as client:
            assert client.protocol_version == request.param
            yield client

    return start


@pytest.fixture(params=MODES)
def sign_in(request: pytest.FixtureRequest) -> Callable[..., AbstractAsyncContextManager[Client]]:
    """Connects to a URL with a bearer token. A test that uses this runs once for each era."""

    @asynccontextmanager
    async def start(url: str, token: str) -> AsyncIterator[Client]:
        headers, mode = {"Authorization": f"Bearer {token}"}, MODES[request.param]
        async with httpx2.AsyncClient(headers=headers, timeout=30, trust_env=False) as http:
            transport = streamable_http_client(url, http_client=http)
            async with Client(transport, mode=mode, read_timeout_seconds=30) as client:
                assert client.protocol_version == request.param
                yield client

    return start
