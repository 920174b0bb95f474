#!/usr/bin/env python3
"""Times the calls behind the first page of the browser's list, on 100,000 memories beside 1,000."""

import argparse
import json
import subprocess
import time
import urllib.request
from contextlib import ExitStack
from functools import partial

from run import BINARY, WORK, Sample, database, environment, interleaved, measure, prepare_real_store, ratio, turns_file

SIZES = (1_000, 100_000)


def first_page(link: str) -> Sample:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    started = time.perf_counter()
    for call in ("overview", "list"):
        body = json.dumps({"call": call, "limit": 50}).encode()
        answer = json.load(
            direct.open(urllib.request.Request(link + "api", body, {"content-type": "application/json"}))
        )
    assert len(answer["answer"]["memories"]) == 50
    return Sample(time.perf_counter() - started)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    prepare_real_store()
    with ExitStack() as servers:
        links = []
        for size in SIZES:
            env = environment(f"page-{size}") | {"CLAUDE_MEM_MODELS": "none"}
            if not (WORK / f"page-{size}" / database(size).name).exists():
                measure([BINARY, "import", turns_file(size)], env)
            server = subprocess.Popen([BINARY, "ui", "--no-open"], env=env, cwd=WORK, stdout=subprocess.PIPE, text=True)
            servers.callback(server.terminate)
            assert server.stdout
            links.append(server.stdout.readline().strip())
        time.sleep(3)  # Each starts with the daily tidying.
        tasks = {f"{size:,} memories": partial(first_page, link) for size, link in zip(SIZES, links, strict=True)}
        small, large = interleaved({**tasks}).values()
    ratio("100,000 / 1,000", large / small)


if __name__ == "__main__":
    main()
