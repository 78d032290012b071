"""The official Python client in each protocol era, and the programs that `run` built."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

MODES = {"2025-11-25": "legacy", "2026-07-28": "auto"}


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture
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
