"""Builds the wheel with maturin, and puts the `gavel` program in it.

maturin packs either a library or a program, but it copies any script from the data folder.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import maturin

HERE = Path(__file__).resolve().parent.parent
LICENCES = ("LICENSE-APACHE", "LICENSE-MIT")


def build_program() -> Path:
    command = ["cargo", "build", "--release", "--locked", "--package", "policy-cli"]
    command.append("--message-format=json-render-diagnostics")
    built = subprocess.run(command, cwd=HERE.parent, check=True, stdout=subprocess.PIPE)
    programs = (json.loads(line).get("executable") for line in built.stdout.splitlines())
    return Path(next(filter(None, programs)))


@contextmanager
def staged() -> Iterator[None]:
    program = Path(os.environ.get("GAVEL_PROGRAM") or build_program())
    scripts = HERE / "wheel-data" / "scripts"
    scripts.mkdir(parents=True, exist_ok=True)
    try:
        shutil.copy(program, scripts / ("gavel.exe" if os.name == "nt" else "gavel"))
        for name in LICENCES:
            shutil.copy(HERE.parent / name, HERE)
        yield
    finally:
        shutil.rmtree(scripts.parent)
        for name in LICENCES:
            (HERE / name).unlink(missing_ok=True)


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with staged():
        return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)
