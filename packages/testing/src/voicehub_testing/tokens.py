"""The token routes of vLLM and SGLang, and a checkpoint with no weights."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from voicehub_testing.replies import Fault, Reply


def write_checkpoint(
    folder: Path, vocabulary_size: int, names: Mapping[int, str] | None = None, **config: Any
) -> Path:
    """A config and a tokenizer whose id for each character is its code point, up to U+07FF.

    `names` gives control tokens by id, and `config` adds to `config.json`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    names = names or {}
    vocabulary = {chr(point): point for point in range(0x800)} | {n: i for i, n in names.items()}
    pieces = {"Regex": r"<[^<>\s]*_[^<>\s]*>|[\s\S]"}
    tokenizer = {
        "version": "1.0",
        "pre_tokenizer": {
            "type": "Split",
            "pattern": pieces,
            "behavior": "Isolated",
            "invert": False,
        },
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"},
        "added_tokens": [],
    }
    files = {
        "config.json": {"model_type": "llama", "vocab_size": vocabulary_size, **config},
        "tokenizer.json": tokenizer,
        "tokenizer_config.json": {"tokenizer_class": "PreTrainedTokenizerFast"},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content), "utf-8")
    return folder


def token_reply(
    body: Mapping[str, Any], tokens: Sequence[int], fault: Fault | None, *, cumulative: bool
) -> Reply:
    """The answer of a token route: `tokens`, whole or as events, spoilt by `fault`."""
    if fault in (Fault.SILENT, Fault.HISS):
        return Reply.error(
            501, f"Only the codec knows which tokens are {fault.name}: set `tokens`."
        )
    if fault is Fault.TOO_SHORT:
        tokens = [*tokens[: len(tokens) // 20], *tokens[-1:]]
    vllm = "prompt" in body
    budget = body["max_tokens"] if vllm else body["sampling_params"]["max_new_tokens"]
    dying = fault in (Fault.CUT, Fault.BROKEN, Fault.FAILS_MIDWAY)
    ids = list(tokens[: len(tokens) // 2 if dying or fault is Fault.TRUNCATED else budget])
    finish = None if dying else "stop" if len(ids) == len(tokens) else "length"

    def message(start: int, end: int) -> dict[str, Any]:
        reason = finish if end == len(ids) else None
        if vllm:
            return {"choices": [{"text": "", "token_ids": ids[start:end], "finish_reason": reason}]}
        meta = {"completion_tokens": end, "finish_reason": reason and {"type": reason}}
        return {"output_ids": ids[0 if cumulative else start : end], "meta_info": meta}

    failure = {"error": {"message": "the scheduler died"}}
    if not body.get("stream") or fault is Fault.IGNORES_STREAM:
        return Reply.json(failure if fault is Fault.FAILS_MIDWAY else message(0, len(ids)))

    def events() -> Iterator[bytes]:
        messages = [message(start, min(start + 3, len(ids))) for start in range(0, len(ids), 3)]
        for data in [*messages, *([failure] if fault is Fault.FAILS_MIDWAY else [])]:
            yield f"data: {json.dumps(data)}\n\n".encode()
        if fault is not Fault.BROKEN:
            yield b"data: [DONE]\n\n"

    return Reply(
        events(), headers={"Content-Type": "text/event-stream"}, breaks=fault is Fault.BROKEN
    )
