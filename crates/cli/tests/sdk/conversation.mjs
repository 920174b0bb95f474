// One conversation through the official SDK. The header x-script steers the mock behind the proxy.

import assert from "node:assert/strict";
import Anthropic from "@anthropic-ai/sdk";

const client = new Anthropic({ maxRetries: 1 });
const messages = [];
const tools = [{ name: "look", input_schema: { type: "object" } }];
const common = { model: "claude-test", max_tokens: 2048, tools, thinking: { type: "adaptive" }, messages };
const picture = { type: "image", source: { type: "base64", media_type: "image/png", data: "iVBORw0KGgo=" } };

async function say(content, script, streamed) {
  messages.push({ role: "user", content });
  const options = { headers: { "x-script": script } };
  const reply = await (streamed
    ? client.messages.stream(common, options).finalMessage()
    : client.messages.create(common, options));
  messages.push({ role: "assistant", content: reply.content });
  return reply;
}

for (const [streamed, text] of [
  [false, "Which service do refunds go through?"],
  [true, "Where is the billing export kept?"],
]) {
  const call = (await say([picture, { type: "text", text }], "think tool", streamed)).content.at(-1);
  const answer = await say([{ type: "tool_result", tool_use_id: call.id, content: "seen" }], "think", streamed);
  assert.deepEqual(
    answer.content.map((block) => block.type),
    ["thinking", "text"],
  );
  assert.match((await say("And why did we choose that?", "", streamed)).content[0].text, /^Answer/);
}

assert((await client.messages.countTokens({ model: "claude-test", messages })).input_tokens > 0);
for (const [status, expected] of [
  [429, Anthropic.RateLimitError],
  [401, Anthropic.AuthenticationError],
]) {
  await assert.rejects(
    say("Remember that errors leave no trace.", String(status), false),
    (error) => error instanceof expected && error.headers.get("anthropic-ratelimit-requests-remaining") === "7",
  );
  messages.pop();
}
