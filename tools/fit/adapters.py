"""Trains the low-rank adapters (LoRA) in crates/embed/adapters, on the examples that `fit notes` has written.

    python3 tools/fit/adapters.py clauses pairs

It needs torch and transformers, and about forty minutes on two cores. A file holds little-endian bf16: for each matrix
of each layer the rows of `down` and of `up`, and then for each class its weights and its intercept.
"""

import argparse
import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

ROOT = Path(__file__).resolve().parents[2]
MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
RANK = 8
MAX_TOKENS = 80
BATCH_TOKENS = 700
MATRICES = [("attn", "Wqkv"), ("attn", "Wo"), ("mlp", "Wi"), ("mlp", "Wo")]
# The epochs and the rate of the first stage, and the epochs of the last.
SCHEDULES = {"clauses": (2, 1e-3, 1), "pairs": (4, 1.5e-3, 2)}
# Texts whose chances the Rust tests compare with ours.
REFERENCES = {
    "clauses": [["Never push to main."], ["这个按钮的颜色改一下"]],
    "pairs": [["CI runs on Node 18.", "CI 改用 Node 22 了。"], ["Use tabs.", "Indent with tabs, please."]],
}


@dataclass
class Example:
    ids: list[int]
    label: int
    comes_last: bool


class Network:
    def __init__(self, model: str, classes: int) -> None:
        self.encoder = AutoModel.from_pretrained(model, dtype=torch.float32).eval().requires_grad_(False)
        self.updates: list[Tensor] = []
        for layer in self.encoder.layers:
            for part, name in MATRICES:
                self.adapt(getattr(getattr(layer, part), name))
        self.head = torch.zeros(classes, self.encoder.config.hidden_size + 1, requires_grad=True)

    def adapt(self, linear: Any) -> None:
        down = (torch.randn(RANK, linear.in_features) / linear.in_features**0.5).requires_grad_()
        up = torch.zeros(RANK, linear.out_features, requires_grad=True)
        linear.weight.data = linear.weight.data.bfloat16()
        linear.register_forward_hook(lambda _, inputs, output: output + inputs[0] @ down.T @ up)
        self.updates += [down, up]

    def scores(self, batch: list[list[int]]) -> Tensor:
        width = max(map(len, batch))
        ids = torch.tensor([row + [0] * (width - len(row)) for row in batch])
        mask = torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in batch])
        with torch.autocast("cpu", torch.bfloat16):
            states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        mean = (states.float() * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True)
        return mean @ self.head[:, :-1].T + self.head[:, -1]

    def train(self, epochs: list[list[Example]], rate: float) -> None:
        parameters = [*self.updates, self.head]
        optimiser, steps = torch.optim.AdamW(parameters), [batch for epoch in epochs for batch in batches(epoch)]
        for step, batch in enumerate(steps, 1):
            # It warms up, and then falls to nothing.
            optimiser.param_groups[0]["lr"] = rate * min(step / 0.06, (len(steps) - step + 1) / 0.94) / len(steps)
            scores, labels = self.scores([one.ids for one in batch]), torch.tensor([one.label for one in batch])
            loss = nn.functional.cross_entropy(scores, labels, reduction="sum", label_smoothing=0.02)
            (loss / 32).backward()
            nn.utils.clip_grad_norm_(parameters, 1)
            optimiser.step()
            optimiser.zero_grad()

    def to_bytes(self) -> bytes:
        values = torch.cat([matrix.detach().flatten() for matrix in [*self.updates, self.head]])
        return bytes(values.bfloat16().view(torch.int16).numpy().astype("<i2").tobytes())


def batches(examples: list[Example]) -> list[list[Example]]:
    """Each of about one length, so that little is padded."""
    found: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda one: (len(one.ids), random.random())):
        if (len(found[-1]) + 1) * len(example.ids) > BATCH_TOKENS:
            found.append([])
        found[-1].append(example)
    return random.sample(found, len(found))


def fit(task: str, model: str) -> None:
    random.seed(1)
    torch.manual_seed(1)
    tokenizer = AutoTokenizer.from_pretrained(model)

    def ids(texts: list[str]) -> list[int]:
        first, *others = (tokenizer.encode(text, truncation=True, max_length=MAX_TOKENS) for text in texts)
        return [*first, *(token for other in others for token in other[1:])]

    rows = map(json.loads, (ROOT / f"target/examples/{task}.jsonl").read_text("utf-8").split("\n"))
    examples = [Example(ids(row["texts"]), row["label"], row["comes_last"]) for row in rows]
    first, last = [one for one in examples if not one.comes_last], [one for one in examples if one.comes_last]
    (epochs, rate, last_epochs), network = SCHEDULES[task], Network(model, 1 + max(one.label for one in examples))
    network.train([first] * epochs, rate)
    # What is most like users' own text sets the boundary. The others among it keep the rest in mind.
    network.train([last + random.sample(first, len(last) // 2) for _ in range(last_epochs)], 7e-4)

    (ROOT / f"crates/embed/adapters/{task}.bin").write_bytes(network.to_bytes())
    references = [[texts, network.scores([ids(texts)]).softmax(1)[0].tolist()] for texts in REFERENCES[task]]
    (ROOT / f"crates/embed/tests/fixtures/{task}.json").write_text(json.dumps(references) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", choices=list(REFERENCES))
    parser.add_argument("--model", default=MODEL, help="its name on the hub, or a folder")
    arguments = parser.parse_args()
    for chosen in arguments.tasks:
        fit(chosen, arguments.model)
