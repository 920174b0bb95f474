#!/usr/bin/env python3
"""Searches a team server of 100,000 chunks beside one of 10,000. docs/benchmarks.md describes the method.

It needs the PostgreSQL that the tests use, or one in POSTGRES_BIN.
"""

import argparse
import base64
import http.client
import json
import math
import os
import random
import re
import socket
import sqlite3
import struct
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from operator import mul
from pathlib import Path
from statistics import mean, quantiles
from typing import Any

from run import BINARY, REAL, ROOT, database, environment, measure, prepare_real_store, ratio

POSTGRES = Path(os.environ.get("POSTGRES_BIN", ROOT / "target/tmp/postgres/bin"))
SIZES, PROJECTS, CLIENTS, SECONDS, QUERIES = (10_000, 100_000), 100, 50, 60, 200
STORED = struct.Struct("<f384b")
CHUNKS_IN_A_DOCUMENT = 200

Sample = tuple[str, list[float]]


def postgres(program: str, *arguments: str | Path) -> str:
    not_root = ["unshare", "--user", "--map-user=65534"] if os.getuid() == 0 else []
    command: list[str | Path] = [*not_root, POSTGRES / program, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def start_postgres(stack: ExitStack) -> str:
    """With its default settings."""
    data = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "data"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    postgres("initdb", data, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale")
    options = f"--options=-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
    postgres("pg_ctl", "start", "-D", data, options, "--log", data / "log")
    stack.callback(postgres, "pg_ctl", "stop", "-D", data, "--mode=immediate")
    postgres("psql", f"postgres://postgres@127.0.0.1:{port}", "-c", "CREATE ROLE memory LOGIN")
    return f"127.0.0.1:{port}"


def pack(vector: list[float]) -> bytes:
    largest, length = max(map(abs, vector)), math.hypot(*vector)
    return STORED.pack(largest / length / 127, *[round(127 * value / largest) for value in vector])


def unpack(stored: bytes) -> list[float]:
    scale, *values = STORED.unpack_from(stored)
    return [scale * value for value in values]


class Team:
    """A server, filled through its API. The sizes of its projects fall off as 1, 1/2, 1/3 and so on."""

    def __init__(self, stack: ExitStack, host: str, size: int, samples: list[Sample]) -> None:
        postgres("psql", f"postgres://postgres@{host}", "-c", f"CREATE DATABASE team{size} OWNER memory")
        postgres("psql", f"postgres://postgres@{host}/team{size}", "-c", "CREATE EXTENSION vector")
        url = f"postgres://memory@{host}/team{size}"
        env = environment("none") | {"CLAUDE_MEM_DATABASE_URL": url}
        self.root = measure([BINARY, "team", "init", "root"], env).stdout.strip()
        self.model = postgres("psql", url, "-Atc", "SELECT fingerprint FROM vector_model")
        serve: list[str | Path] = [BINARY, "serve", "--listen", "127.0.0.1:0", "--rate", "10000"]
        server = subprocess.Popen(serve, env=env, stdout=subprocess.PIPE, text=True)
        stack.callback(server.terminate)
        assert server.stdout
        self.address = server.stdout.readline().split("/")[2].strip()
        whole = sum(1 / rank for rank in range(1, PROJECTS + 1))
        counts = [math.ceil(size / whole / rank) for rank in range(1, PROJECTS + 1)]
        with ThreadPoolExecutor(3) as pool:
            self.vectors = list(pool.map(lambda number: self.fill(number, counts[number], samples), range(PROJECTS)))
        postgres("psql", f"postgres://postgres@{host}/team{size}", "-c", "VACUUM ANALYZE", "-c", "CHECKPOINT")

    def send(self, connection: http.client.HTTPConnection, token: str, route: str, body: bytes) -> bytes:
        connection.request("POST", f"/v1/{route}", body, {"authorization": f"Bearer {token}"})
        response = connection.getresponse()
        answer = response.read()
        if response.status != 200:
            raise SystemExit(f"{route} failed: {answer.decode()}")
        return answer

    def call(self, route: str, **fields: object) -> Any:
        connection = http.client.HTTPConnection(self.address)
        return json.loads(self.send(connection, self.root, route, json.dumps(fields).encode()))

    def fill(self, project: int, count: int, samples: list[Sample]) -> list[bytes]:
        """A chunk joins two real texts, and blends their real vectors."""
        chance, chunks, vectors = random.Random(project), [], []
        self.call("projects/add", project=str(project))
        for number in range(count):
            (first, one), (second, other) = chance.sample(samples, 2)
            vectors.append(pack([left + 0.5 * right for left, right in zip(one, other, strict=True)]))
            content = f"{number}\n{first}\n{second[:80]}"
            chunks.append({"content": content, "vectors": base64.b64encode(vectors[-1]).decode()})
        for start in range(0, count, CHUNKS_IN_A_DOCUMENT):
            part = chunks[start : start + CHUNKS_IN_A_DOCUMENT]
            self.call("documents/put", project=str(project), name=str(start), digest="", model=self.model, chunks=part)
        return vectors

    def search(self, project: int, text: str, vector: list[float]) -> dict[str, object]:
        terms = re.findall(r"[a-z]{3,}|[\u4e00-\u9fff]{2}", text.lower())[:12]
        encoded = base64.b64encode(pack(vector)).decode()
        return {"project": str(project), "terms": terms, "vector": encoded, "model": self.model}

    def p95(self, queries: list[Sample]) -> float:
        """Each client is a user who reads two projects, and asks again as soon as it is answered."""
        clients = []
        for number in range(CLIENTS):
            token, own = self.call("users/add", user=f"user{number}")["token"], (number, number + CLIENTS)
            for project in own:
                self.call("members/set", project=str(project), user=f"user{number}", level="reader")
            asked = [self.search(own[turn % 2], *query) for turn, query in enumerate(queries[number:][:100])]
            clients.append((token, [json.dumps(search).encode() for search in asked]))
        end = time.perf_counter() + SECONDS

        def keep_asking(client: tuple[str, list[bytes]]) -> list[float]:
            (token, bodies), connection = client, http.client.HTTPConnection(self.address)
            times: list[float] = []
            while (started := time.perf_counter()) < end:
                self.send(connection, token, "documents/search", bodies[len(times) % len(bodies)])
                times.append(time.perf_counter() - started)
            return times

        with ThreadPoolExecutor(CLIENTS) as pool:
            times = [seconds for own in pool.map(keep_asking, clients) for seconds in own]
        slow = quantiles(times, n=20)[-1]
        print(f"{sum(map(len, self.vectors)):,} chunks: {len(times):,} searches, no error, p95 {1000 * slow:.0f} ms")
        return slow

    def check_recall(self, project: int, queries: list[Sample]) -> None:
        """With no words, so that only the search by meaning counts."""
        stored, kept, times = [unpack(vector) for vector in self.vectors[project]], [], []
        for _, vector in queries:
            exact = sorted(range(len(stored)), key=lambda number: -sum(map(mul, stored[number], vector)))[:10]
            started = time.perf_counter()
            found = self.call("documents/search", **self.search(project, "", vector))["chunks"]
            times.append(time.perf_counter() - started)
            kept.append(len({int(chunk["content"].split()[0]) for chunk in found} & set(exact)))
        ratio(f"% of top 10 among {len(stored):,} chunks ({1000 * mean(times):.0f} ms)", 10 * mean(kept))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    prepare_real_store()
    rows = sqlite3.connect(database(REAL)).execute("SELECT content, data FROM memories JOIN vectors USING (key)")
    samples = [(content, unpack(data)) for content, data in rows]
    random.Random(1).shuffle(samples)
    queries, times = samples[:QUERIES], []
    with ExitStack() as stack:
        host = start_postgres(stack)
        for size in SIZES:
            team = Team(stack, host, size, samples[QUERIES:])
            times.append(team.p95(queries))
        ratio("p95 at 100,000 / 10,000", times[1] / times[0])
        for project in (0, 8, 9, PROJECTS - 1):
            team.check_recall(project, queries[:50])


if __name__ == "__main__":
    main()
