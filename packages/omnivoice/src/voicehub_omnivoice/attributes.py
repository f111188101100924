"""The closed list of attributes by which the model was trained to design a voice."""

import re
from collections.abc import Iterator

_ACCENTS = "american australian british canadian chinese indian japanese korean portuguese russian"
_DIALECTS = "东北 云南 四川 宁夏 桂林 河南 济南 甘肃 石家庄 贵州 陕西 青岛"
_PITCHES = ("very low", "low", "moderate", "high", "very high")

#: A voice has at most one attribute of each kind.
_KINDS = {
    "gender": ("female", "male", "女", "男"),
    "age": (
        *("child", "teenager", "young adult", "middle-aged", "elderly"),
        *("儿童", "少年", "青年", "中年", "老年"),
    ),
    "pitch": (
        *(f"{pitch} pitch" for pitch in _PITCHES),
        *("极低音调", "低音调", "中音调", "高音调", "极高音调"),
    ),
    "style": ("whisper", "耳语"),
    "accent or dialect": (
        *(f"{accent} accent" for accent in _ACCENTS.split()),
        *(f"{dialect}话" for dialect in _DIALECTS.split()),
    ),
}
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names}


def problems(instruct: str) -> Iterator[str]:
    """What is wrong with a description, each worded for `Adapter.refuse`."""
    chosen: dict[str, str] = {}
    for name in filter(None, map(str.strip, re.split("[,，]", instruct.lower()))):
        if (kind := _KIND_OF.get(name)) is None:
            known = ", ".join(_KIND_OF)
            yield f"has no attribute {name[:60]!r}. instruct takes these, with commas: {known}."
        elif kind in chosen:
            yield f"takes one {kind} in instruct, and got {chosen[kind]!r} and {name!r}."
        else:
            chosen[kind] = name
