// Two conversations, of which the second knows what the first was told.
//
// Start `claude-mem proxy`, put the URL that it prints in ANTHROPIC_BASE_URL, and `npm install @anthropic-ai/sdk`.
// Then run `npx tsx chat.mts`.

import Anthropic from "@anthropic-ai/sdk";

// The header is optional. It keeps this user's memories apart from everyone else's.
const client = new Anthropic({ defaultHeaders: { "x-claude-mem-user": "customer-42" } });

for (const question of ["Remember that my orders go to the Lisbon office.", "Where do my orders go?"]) {
  const stream = client.messages.stream({
    model: "claude-sonnet-5-5",
    max_tokens: 1024,
    messages: [{ role: "user", content: question }],
  });
  console.log(await stream.finalText());
}
