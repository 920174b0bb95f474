"""One conversation through the official SDK. The header x-script steers the mock behind the proxy."""

import anthropic

client = anthropic.Anthropic(max_retries=1)
messages = []
tools = [{"name": "look", "input_schema": {"type": "object"}}]
common = dict(model="claude-test", max_tokens=2048, tools=tools, thinking={"type": "adaptive"}, messages=messages)
picture = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="}}


def say(content, script, streamed):
    messages.append({"role": "user", "content": content})
    if streamed:
        with client.messages.stream(**common, extra_headers={"x-script": script}) as stream:
            reply = stream.get_final_message()
    else:
        reply = client.messages.create(**common, extra_headers={"x-script": script})
    messages.append({"role": "assistant", "content": reply.content})
    return reply


for streamed, question in [
    (False, "Which service do refunds go through?"),
    (True, "Where is the billing export kept?"),
]:
    call = say([picture, {"type": "text", "text": question}], "think tool", streamed).content[-1]
    answer = say([{"type": "tool_result", "tool_use_id": call.id, "content": "seen"}], "think", streamed)
    assert [block.type for block in answer.content] == ["thinking", "text"]
    assert say("And why did we choose that?", "", streamed).content[0].text.startswith("Answer")

assert client.messages.count_tokens(model="claude-test", messages=messages).input_tokens > 0
for status, expected in [(429, anthropic.RateLimitError), (401, anthropic.AuthenticationError)]:
    try:
        say("Remember that errors leave no trace.", str(status), False)
        raise AssertionError(status)
    except expected as error:
        assert error.response.headers["anthropic-ratelimit-requests-remaining"] == "7"
        messages.pop()
