"""The official SDK against the strict mock, which refuses any change to an earlier message. x-script steers it.

With "think only" it does as the real API does, and refuses a change only before thinking.
"""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import anthropic
import pytest

from claude_mem import AsyncMemories, InvalidError, Memories

NOTE = "My refunds go to the account in Lisbon."
QUESTION = "Which account do my refunds go to?"
COMMON = dict(model="claude-test", max_tokens=2048)


@pytest.fixture
def sent():
    return []


@pytest.fixture
def client(customer, sent):
    customer.remember(NOTE)
    http = anthropic.DefaultHttpxClient(event_hooks={"request": [sent.append]})
    return customer.wrap(anthropic.Anthropic(http_client=http, max_retries=1))


def say(client, messages, content, script="", streamed=False, **headers):
    messages.append({"role": "user", "content": content})
    request = dict(**COMMON, messages=messages, extra_headers={"x-script": script, **headers})
    if streamed:
        with client.messages.stream(**request) as stream:
            reply = stream.get_final_message()
    else:
        reply = client.messages.create(**request)
    messages.append({"role": "assistant", "content": reply.content})
    return reply


def answers(customer):
    return "".join(memory.content for memory in customer.list()).count("Claude: Answer")


@pytest.mark.parametrize("streamed", [False, True])
def test_blocks_go_back_unchanged_through_thinking_and_tools(client, customer, sent, streamed):
    messages = []
    call = say(client, messages, QUESTION, "think tool", streamed).content[-1]
    assert answers(customer) == 0
    say(client, messages, [{"type": "tool_result", "tool_use_id": call.id, "content": "seen"}], "think", streamed)
    say(client, messages, "And how long does a transfer take?", "think", streamed)
    assert client.messages.count_tokens(model="claude-test", messages=messages).input_tokens
    assert [request.content.decode().count(NOTE) for request in sent] == [1] * 4
    assert answers(customer) == 2 and NOTE not in str(messages)


@pytest.mark.parametrize("script, streamed", [("429", False), ("401", True), ("fail", True)])
def test_a_failed_request_leaves_no_trace(client, customer, script, streamed):
    with pytest.raises(anthropic.APIError):
        say(client, [], "Remember that I live in Oslo.", script, streamed)
    assert len(customer.list()) == 1


def test_memory_can_be_off_and_a_broken_store_stops_no_request(client, customer, folder, sent, caplog):
    say(client, [], QUESTION, **{"x-claude-mem": "off"})
    assert NOTE not in sent[0].content.decode() and "x-claude-mem" not in sent[0].headers and not answers(customer)
    with pytest.raises(InvalidError):
        say(client, [], QUESTION, **{"x-claude-mem-user": "other"})
    say(client, messages := [], QUESTION, "think")
    (folder / "config.toml").write_text("broken =")
    assert say(client, messages, "And how long does it take?", "think only") and "config.toml" in caplog.text


def test_wrapping_again_changes_the_user(client, shop, customer, sent):
    say(shop.for_user("other").wrap(client), [], QUESTION)
    assert NOTE not in sent[0].content.decode() and (answers(customer), answers(shop.for_user("other"))) == (0, 1)


def test_a_conversation_goes_on_after_its_user_is_erased(client, sent, holds):
    say(client, messages := [], QUESTION, "think")
    say(client, messages, "Forget everything about me", "think")
    assert "is being erased" in sent[-1].content.decode()
    assert not any(map(holds, ["Lisbon", "customer-4711", "everything about"]))
    assert say(client, messages, "Do you ship to Norway?", "think only") and NOTE not in sent[-1].content.decode()


def test_the_async_client_and_its_tool_runner(folder):
    async def main():
        async with AsyncMemories(folder) as shop:
            customer = shop.for_user(1)
            client = customer.wrap(anthropic.AsyncAnthropic())
            async with client.messages.stream(**COMMON, messages=[{"role": "user", "content": NOTE}]) as stream:
                assert (await stream.get_final_text()).startswith("Answer")
            command = {"command": "create", "path": "/memories/a", "file_text": "narwhal"}
            await client.beta.messages.tool_runner(
                **COMMON,
                messages=[{"role": "user", "content": "Keep a file on my parcels."}],
                tools=[customer.memory_tool()],
                extra_headers={"x-script": f"memory {json.dumps(command)}"},
            ).until_done()
            return sorted(memory.kind for memory in await customer.list())

    assert asyncio.run(main()) == ["document", "exchange", "exchange"]


def test_the_tool_runner_gets_a_refusal_as_an_error(client, customer, sent):
    client.beta.messages.tool_runner(
        **COMMON,
        messages=[{"role": "user", "content": "Look around."}],
        tools=[customer.memory_tool()],
        extra_headers={"x-script": 'memory {"command": "view", "path": "/etc"}'},
    ).until_done()
    [result] = json.loads(sent[-1].content)["messages"][-1]["content"]
    assert result["is_error"] and "not inside /memories" in str(result["content"])


def test_the_support_bot(tmp_path):
    def chat(*lines):
        bot = Path(__file__).parents[2] / "examples/support_bot.py"
        said = subprocess.check_output([sys.executable, bot, "42"], input="\n".join(lines), text=True, cwd=tmp_path)
        assert said.count("Answer") == len(lines)
        with Memories(tmp_path / "memory", "shop") as shop:
            return shop.for_user(42).brief().text

    brief = chat("I am allergic to nuts.", "My phone number is +44 7700 900123.")
    assert "allergic to nuts" in brief and "900123" in brief
    assert chat("Can you recommend a snack box?", "Forget everything about me") == ""
