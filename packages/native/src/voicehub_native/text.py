"""Text that a tokenizer would not pass on as words."""

import re
from typing import Any

#: The form of the tokens that divide these models' prompts, such as `<|im_end|>`.
CONTROL_TOKEN = re.compile(r"<\|\w+\|>")


def own_tokens(tokenizer: Any) -> list[str]:
    """Those that a transformers tokenizer would take from a text for marks of its own."""
    added = tokenizer.added_tokens_decoder.values()
    return [token.content for token in added if token.special and token.content.startswith("<")]


def has_token_for(tokenizer: Any, character: str) -> bool:
    """Whether a transformers tokenizer passes the character on."""
    ids = tokenizer.encode(character, add_special_tokens=False)
    return tokenizer.unk_token_id not in ids and bool(tokenizer.decode(ids).strip())
