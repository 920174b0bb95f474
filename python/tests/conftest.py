"""These run against the installed wheel. crates/cli/tests/cli/python.rs builds it, and starts the mock of the API."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from claude_mem import Memories


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "记忆 store"


@pytest.fixture
def shop(folder):
    with Memories(folder, project="shop") as memories:
        yield memories


@pytest.fixture
def customer(shop):
    return shop.for_user("customer-4711")


@pytest.fixture
def holds(folder):
    # Closing a file of SQLite's in this process would drop its locks.
    code = "import sys, pathlib as p; print(any(sys.argv[1].encode() in f.read_bytes() for f in p.Path().iterdir()))"
    return lambda text: subprocess.check_output([sys.executable, "-c", code, text], cwd=folder, text=True) == "True\n"


@pytest.fixture
def command(folder):
    def run(*args):
        line = [Path(sys.executable).with_name("claude-mem"), *args, "--json"]
        return json.loads(subprocess.check_output(line, env=os.environ | {"CLAUDE_MEM_HOME": str(folder)}))

    return run
