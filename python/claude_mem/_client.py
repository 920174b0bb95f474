"""Memory for a client of Anthropic's SDK, as its middleware. The engine does for it what it does for the proxy."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

import httpx2
from anthropic import (
    Anthropic,
    APIRequest,
    APIResponse,
    AsyncAnthropic,
    AsyncAPIResponse,
    AsyncCallNext,
    BadRequestError,
    CallNext,
    Middleware,
    omit,
)
from anyio.to_thread import run_sync

from . import _native
from ._errors import Error, InvalidError
from ._stores import Store, log
from ._types import Names, to_json

if TYPE_CHECKING:
    from ._memories import Client

_MESSAGES = "/v1/messages"
_COUNT_TOKENS = "/v1/messages/count_tokens"
_OWN_HEADER = "x-claude-mem"
# The SDK sends the same request again after these, and it must get the same block.
_RETRIED = {408, 409, 429}


def wrap(client: Client, store: Store, names: Names) -> Client:
    if not isinstance(client, Anthropic | AsyncAnthropic):
        raise InvalidError(f"only an Anthropic or AsyncAnthropic client can be wrapped, not {type(client).__name__}")
    # Wrapping again changes whose memories they are. Otherwise each turn would be recorded for both.
    others = [other for other in client.middleware if not isinstance(other, _Memory)]
    return cast("Client", client.copy(middleware=[*others, _Memory(store, names)]))


@contextmanager
def _only_logged() -> Iterator[None]:
    try:
        yield
    except Error as error:
        log.warning("memory failed for a request, which went on: %s", error)


def _decline_runners_thread(request: APIRequest) -> None:
    """In a thread, a request has only its new messages. After this refusal, the tool runner sends all of them."""
    helpers = [str(value) for name, value in request.headers.items() if name.lower() == "x-stainless-helper"]
    if "BetaToolRunner" in "".join(helpers) and isinstance(request.json, dict) and request.json.get("thread"):
        body = {"error": {"details": {"error_code": "thread_unsupported_request"}}}
        response = httpx2.Response(400, request=httpx2.Request("POST", request.path))
        raise BadRequestError("memory needs the whole conversation", response=response, body=body)


class _Exchange:
    """One attempt at one request."""

    def __init__(self, store: Store, names: Names, request: APIRequest) -> None:
        own = {name: value for name, value in request.headers.items() if name.lower().startswith(_OWN_HEADER)}
        switches = [f"{name}: {value}".lower() for name, value in own.items()]
        if not set(switches) <= {f"{_OWN_HEADER}: off", f"{_OWN_HEADER}: on"}:
            raise InvalidError(f'a wrapped client takes only "{_OWN_HEADER}: off"; name the user with `for_user`')
        _decline_runners_thread(request)
        self._store = store
        self._turn: _native.Turn | None = None
        self._body = b""
        with _only_logged(), store.use() as native:
            self._body = to_json(request.json)
            self._turn = native.prepare(
                names, self._body, request.path == _COUNT_TOKENS, f"{_OWN_HEADER}: off" in switches
            )
        if self._turn and self._turn.trouble:
            log.warning("a request got no new memories: %s", self._turn.trouble)
        # The answer is read on its way back, so it must not be compressed.
        self.request = request.copy(
            headers={**request.headers, **dict.fromkeys(own, omit), "accept-encoding": "identity"}
        )
        if self._turn and (body := self._turn.body):
            self._body = body
            self.request = self.request.copy(body=json.loads(body))

    def may_be_at_fault(self, response: httpx2.Response) -> bool:
        """The API refuses thinking whose history has changed, as it has if earlier blocks could not be put back."""
        return response.status_code == 400 and (self._turn is None or self._turn.has_gap)

    def without_thinking(self, refusal: bytes) -> APIRequest | None:
        body = _native.retry_without_thinking(self._body, refusal)
        return self.request.copy(body=json.loads(body)) if body else None

    def follow(self, response: httpx2.Response) -> None:
        self._content_type = response.headers.get("content-type", "")
        if self._turn is None or response.status_code in _RETRIED or response.is_server_error:
            return
        if not response.is_success:
            with _only_logged(), self._store.use() as native:
                native.discard(self._turn)
        elif response.is_stream_consumed:
            self.read(response.content)
            self.complete()
        else:
            response.stream = _Tap(response.stream, self)

    def read(self, chunk: bytes) -> bool:
        return self._turn is not None and self._turn.read(self._content_type, chunk)

    def complete(self) -> None:
        turn, self._turn = self._turn, None
        if turn:
            with _only_logged(), self._store.use(adds_work=True) as native:
                native.complete(turn)


class _Tap(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """The last bytes wait until the turn is stored, so that the program's next step finds it."""

    def __init__(self, stream: Any, exchange: _Exchange) -> None:
        self._stream = stream
        self._exchange = exchange

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if self._exchange.read(chunk):
                self._exchange.complete()
            yield chunk
        self._exchange.complete()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            if self._exchange.read(chunk):
                await run_sync(self._exchange.complete)
            yield chunk
        await run_sync(self._exchange.complete)

    def close(self) -> None:
        self._stream.close()

    async def aclose(self) -> None:
        await self._stream.aclose()


class _Memory(Middleware):
    def __init__(self, store: Store, names: Names) -> None:
        self._store = store
        self._names = names

    def handle(self, request: APIRequest, call_next: CallNext) -> APIResponse[Any]:
        if not _has_messages(request):
            return call_next(request)
        exchange = _Exchange(self._store, self._names, request)
        response = call_next(exchange.request)
        if exchange.may_be_at_fault(response.http_response) and (plain := exchange.without_thinking(response.read())):
            response = call_next(plain)
        exchange.follow(response.http_response)
        return response

    async def handle_async(self, request: APIRequest, call_next: AsyncCallNext) -> AsyncAPIResponse[Any]:
        if not _has_messages(request):
            return await call_next(request)
        exchange = await run_sync(_Exchange, self._store, self._names, request)
        response = await call_next(exchange.request)
        if exchange.may_be_at_fault(response.http_response) and (
            plain := exchange.without_thinking(await response.read())
        ):
            response = await call_next(plain)
        await run_sync(exchange.follow, response.http_response)
        return response


def _has_messages(request: APIRequest) -> bool:
    return request.method.lower() == "post" and request.path in (_MESSAGES, _COUNT_TOKENS)
