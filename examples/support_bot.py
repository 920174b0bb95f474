"""A shop's support bot that remembers each customer. Each line on stdin is a message.

    pip install '.[anthropic]'
    export ANTHROPIC_API_KEY=…
    python examples/support_bot.py CUSTOMER

Say that you are allergic to nuts, start it again, and ask for a snack box. "Forget everything about me" erases you.
"""

import sys

import anthropic
from anthropic.types import MessageParam

from claude_mem import Memories

# Deliveries need a phone number, which would otherwise be hidden like a secret.
shop = Memories("memory", project="shop", keep_phone_numbers=True)
client = shop.for_user(sys.argv[1]).wrap(anthropic.Anthropic())

messages: list[MessageParam] = []
for line in filter(None, map(str.strip, sys.stdin)):
    messages.append({"role": "user", "content": line})
    with client.messages.stream(
        model="claude-sonnet-5-5", max_tokens=1024, system="You answer for a snack shop.", messages=messages
    ) as stream:
        for text in stream.text_stream:
            print(text, end="", flush=True)
        messages.append({"role": "assistant", "content": stream.get_final_text()})
    print()
