"""Two conversations, of which the second knows what the first was told.

Start `claude-mem proxy`, put the URL that it prints in ANTHROPIC_BASE_URL, and `pip install anthropic`.
"""

import anthropic

# The header is optional. It keeps this user's memories apart from everyone else's.
client = anthropic.Anthropic(default_headers={"x-claude-mem-user": "customer-42"})

for question in ["Remember that my orders go to the Lisbon office.", "Where do my orders go?"]:
    with client.messages.stream(
        model="claude-sonnet-5-5", max_tokens=1024, messages=[{"role": "user", "content": question}]
    ) as stream:
        for text in stream.text_stream:
            print(text, end="", flush=True)
    print()
