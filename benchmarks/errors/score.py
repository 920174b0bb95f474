"""Scores how fixes are found, on the pairs that provoke.py prints. docs/benchmarks.md describes the method."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def result(run: Row) -> str:
    """As Claude Code words it."""
    return f"Exit code {run['exit']}\n{run['output']}" if run["exit"] else str(run["output"])


def transcript(pairs: list[Row], project: str) -> Iterator[Row]:
    """A turn for each error, in which a command that names the case makes it go away."""
    for pair in pairs:
        first, name = pair["first"], f"{project}-{pair['case']}"
        calls = [(first["command"], result(first), first["exit"] != 0), (f"mend {pair['case']}", "", False)]
        yield {"type": "user", "uuid": name, "sessionId": name, "message": {"content": "Make it work"}}
        for command, output, is_error in [*calls, (first["command"], "", False)]:
            call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}
            answer = {"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": is_error}
            yield {"type": "assistant", "message": {"content": [call]}}
            yield {"type": "user", "message": {"content": [answer]}}


class Store:
    def __init__(self, binary: Path, folder: str, project: str, pairs: list[Row]) -> None:
        self.command, self.folder = [str(binary), "--project", project], folder
        self.run(["import", "-"], "".join(json.dumps(record) + "\n" for record in transcript(pairs, project)))

    def run(self, arguments: list[str], stdin: str) -> str:
        env = {"HOME": self.folder, "CLAUDE_MEM_HOME": self.folder, "CLAUDE_CONFIG_DIR": self.folder}
        command = [*self.command, *arguments]
        return subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, check=True).stdout

    def given(self, pair: Row, event: str) -> str:
        fields = {"error": result(pair["again"]), "prompt": f"why?\n{pair['again']['output']}"}
        payload = {"hook_event_name": event, "session_id": f"{event} {pair['case']}", "cwd": self.folder, **fields}
        return self.run(["hook"], json.dumps(payload))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("pairs", type=Path)
    args = parser.parse_args()
    pairs = [json.loads(line) for line in args.pairs.read_text().splitlines()]
    missed: dict[str, list[str]] = {"PostToolUseFailure": [], "UserPromptSubmit": []}
    mistaken: dict[str, list[str]] = {event: [] for event in missed}
    for pair in pairs:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            of_tool = [other for other in pairs if other["tool"] == pair["tool"]]
            whole = Store(args.binary.resolve(), folder, "whole", of_tool)
            others = Store(args.binary.resolve(), folder, "others", [other for other in of_tool if other is not pair])
            for event in missed:
                name = f"{pair['tool']}/{pair['case']}"
                missed[event] += [name] * (f"mend {pair['case']}`" not in whole.given(pair, event))
                mistaken[event] += [name] * ("How this error was overcome" in others.given(pair, event))
    for event in missed:
        print(f"{event}: {len(pairs) - len(missed[event])} of {len(pairs)} find their fix; not {missed[event]}")
        print(f"{event}: {len(mistaken[event])} of {len(pairs)} get another's; {mistaken[event]}")


if __name__ == "__main__":
    main()
