"""Text that a tokenizer would not pass on as words."""

import re
from typing import Any

#: The form of the tokens that divide these models' prompts, such as `<|im_end|>`.
CONTROL_TOKEN = re.compile(r"<\|\w+\|>")


def unreadable(tokenizer: Any, text: str) -> list[str]:
    """The characters that a transformers tokenizer lacks, and its own tokens, in `text`."""
    own = (token.content for token in tokenizer.added_tokens_decoder.values() if token.special)
    found = [token for token in own if token.startswith("<") and token in text]
    for character in dict.fromkeys("".join(text.split())):
        ids = tokenizer.encode(character, add_special_tokens=False)
        if tokenizer.unk_token_id in ids or not tokenizer.decode(ids).strip():
            found.append(character)
    return found
