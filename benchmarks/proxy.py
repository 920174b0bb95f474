#!/usr/bin/env python3
"""Times what the proxy adds, beside the prompt hook, in one run. docs/benchmarks.md describes the method."""

import argparse
import asyncio
import http.client
import json
import re
import shutil
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing import Process
from pathlib import Path
from socket import IPPROTO_TCP, TCP_NODELAY, create_server, socket
from urllib.parse import urlsplit

import corpus
from run import (
    BINARY,
    REAL,
    WORK,
    Sample,
    environment,
    interleaved,
    prepare_real_store,
    prompt_hook,
    ratio,
)

STREAMS, PIECES, PIECE_SECONDS = 200, 200, 0.05
EARLIER_TURNS, RESULT_BYTES = 30, 5_000
Message = dict[str, object]


def event(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def answer(name: str, pieces: int, calls_tool: bool) -> list[bytes]:
    block = {"type": "tool_use", "id": name, "name": "look"} if calls_tool else {"type": "text", "text": ""}
    texts = [f"Step {at} of {name} is done. " for at in range(0 if calls_tool else pieces)]
    return [
        event("content_block_start", index=0, content_block=block),
        *(event("content_block_delta", index=0, delta={"type": "text_delta", "text": text}) for text in texts),
        event("message_delta", delta={"stop_reason": "tool_use" if calls_tool else "end_turn"}),
        event("message_stop"),
    ]


async def mock_api(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while line := await reader.readline():
        head = (line + await reader.readuntil(b"\r\n\r\n")).decode().lower()
        headers = dict(re.findall(r"([\w-]+): (.*)\r", head))
        body = await reader.readexactly(int(headers["content-length"]))
        name, pieces, calls_tool = json.loads(headers["x-answer"])
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n")
        writer.write(b"x-blocks: %d\r\n\r\n" % body.count(b"<claude-mem>"))
        for piece in [*answer(name, pieces, calls_tool), b""]:
            writer.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            await asyncio.sleep(PIECE_SECONDS if pieces > 1 else 0)


def serve_mock(listener: socket) -> None:
    async def serve() -> None:
        await (await asyncio.start_server(mock_api, sock=listener, backlog=STREAMS)).serve_forever()

    asyncio.run(serve())


def call(url: str, messages: list[Message], name: str, pieces: int = 1, calls_tool: bool = False) -> Sample:
    """The time to the first byte of the answer's body, which must arrive intact."""
    address, body = urlsplit(url), json.dumps({"stream": True, "messages": messages}).encode()
    connection = http.client.HTTPConnection(address.netloc)
    connection.connect()
    started = time.perf_counter()
    connection.request(
        "POST", f"{address.path}/v1/messages", body, {"x-answer": json.dumps([name, pieces, calls_tool])}
    )
    response = connection.getresponse()
    first = response.read(1)
    seconds = time.perf_counter() - started
    if first + response.read() != b"".join(answer(name, pieces, calls_tool)):
        sys.exit("an answer was not intact")
    if address.path and response.headers["x-blocks"] == "0":
        sys.exit("the request had no memories, so the proxy is not working")
    connection.close()
    return Sample(seconds)


def tool_round(name: str) -> list[Message]:
    result = {"type": "tool_result", "tool_use_id": name, "content": "a line of output\n" * (RESULT_BYTES // 17)}
    use = {"type": "tool_use", "id": name, "name": "look", "input": {}}
    return [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]


def long_conversation(url: str) -> list[Message]:
    """It stands in the middle of a tool loop."""
    messages: list[Message] = []
    for question in corpus.questions(EARLIER_TURNS):
        messages += [{"role": "assistant", "content": "Done."}] if messages else []
        messages.append({"role": "user", "content": question})
        call(url, messages, name := str(uuid.uuid4()), calls_tool=True)
        messages += tool_round(name)
    return messages


def new_turn(url: str, prompt: str) -> Sample:
    sample = call(url, [{"role": "user", "content": prompt}], str(uuid.uuid4()))
    time.sleep(0.3)  # The turn is being embedded, which would slow the next measurement.
    return sample


def time_turns(proxy: str, direct: str) -> None:
    in_loop = long_conversation(proxy)
    for language, prompt in corpus.PROMPTS.items():
        print(f"\nTime to the first byte, {language}; the tool loop has {len(json.dumps(in_loop)) // 1000} KB")
        hook, turn, plain_turn, loop, plain_loop = interleaved(
            {
                "the prompt hook": partial(prompt_hook, REAL, prompt),
                "a new turn": partial(new_turn, proxy, prompt),
                "a new turn, direct": partial(new_turn, direct, prompt),
                "a tool loop": partial(call, proxy, in_loop, "next", calls_tool=True),
                "a tool loop, direct": partial(call, direct, in_loop, "next", calls_tool=True),
            }
        ).values()
        ratio("added on a new turn / hook", (turn - plain_turn) / hook)
        ratio("added in a tool loop / hook", (loop - plain_loop) / hook)


def stream_at_once(proxy: str, process: int) -> None:
    def stream(question: str) -> float:
        return call(proxy, [{"role": "user", "content": question}], str(uuid.uuid4()), PIECES).seconds

    with ThreadPoolExecutor(STREAMS) as threads:
        last_start = max(threads.map(stream, corpus.questions(STREAMS)))
    if last_start > PIECES * PIECE_SECONDS:
        sys.exit("the first stream had ended before the last began")
    time.sleep(5)
    peak = int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    print(f"\n{STREAMS} streams at once: all intact, the last began after {last_start:.1f} s, peak {peak:.0f} MB")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    prepare_real_store()
    shutil.rmtree(WORK / "proxied", ignore_errors=True)
    shutil.copytree(WORK / str(REAL), WORK / "proxied")

    listener = create_server(("127.0.0.1", 0))
    listener.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
    direct = f"http://127.0.0.1:{listener.getsockname()[1]}"
    Process(target=serve_mock, args=[listener], daemon=True).start()
    command: list[str | Path] = [BINARY, "proxy", "--listen", "0", "--upstream", direct]
    with subprocess.Popen(command, env=environment("proxied"), cwd=WORK, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            proxy = server.stdout.readline().strip()
            time_turns(proxy, direct)
            stream_at_once(proxy, server.pid)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
