"""The lines of ornaments that part one scene from the next."""

import regex

_ORNAMENT = r"[-–—•·*∗⁎⁑⁂※#~=_+§\p{So}\ufe0f]"
# A lone dash or bullet is an empty cell or item.
_ORNAMENTS = regex.compile(rf"(?![-–—•·]\Z)(?:{_ORNAMENT}\s*+)++")


def is_scene_break(text: str) -> bool:
    return bool(_ORNAMENTS.fullmatch(text))
