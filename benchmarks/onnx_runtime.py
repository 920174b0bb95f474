#!/usr/bin/env python3
"""Times onnxruntime's dynamic int8 on our model, to set beside the encoder's `speed` example.

Each line on stdin is a text. It needs torch, transformers, onnx and onnxruntime.
"""

import sys
import time
from pathlib import Path

import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from run import WORK
from transformers import AutoModel, AutoTokenizer

MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
MAX_TOKENS = 384
ROUNDS = 5


def int8_model() -> Path:
    full, small = WORK / "model.onnx", WORK / "model-int8.onnx"
    if not small.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        model = AutoModel.from_pretrained(MODEL, dtype=torch.float32).eval()
        sample = (torch.ones((1, 200), dtype=torch.long),)
        torch.onnx.export(model, sample, full, input_names=["ids"], dynamic_axes={"ids": {1: "tokens"}}, dynamo=False)
        quantize_dynamic(full, small)
    return small


def main() -> None:
    tokenize = AutoTokenizer.from_pretrained(MODEL)
    texts = [tokenize(line.strip(), truncation=True, max_length=MAX_TOKENS).input_ids for line in sys.stdin]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(int8_model(), options)

    def seconds() -> float:
        started = time.perf_counter()
        for ids in texts:
            session.run(None, {"ids": [ids]})
        return time.perf_counter() - started

    rate = sum(map(len, texts)) / min(seconds() for _ in range(ROUNDS))
    print(f"onnxruntime {onnxruntime.__version__}: {rate:.0f} tokens a second")


if __name__ == "__main__":
    main()
