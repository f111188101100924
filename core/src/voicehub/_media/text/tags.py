"""SSML's tags, which a text stage honours or refuses, and which must never be read aloud."""

import re

#: How one begins. HTML's <sub>2</sub> and <mark>, a model's <sigh> and "the <voice> tag" are text.
SPEECH_TAG = re.compile(
    r"""(?xi) <(?: break(?:/?>|\s[^<>]{0,200}+>)
    | (?:break|speak|say-as|phoneme|prosody|emphasis|voice|lang|lexicon|lookup|token|w
        | mark(?=\s+name) | sub(?!\s+(?:class|style|id|title)\b)
        | (?:amazon|google|mstts):[a-z-]{1,30}+) \s{1,40}+ [\w:-]{1,30}+\ ?=
    | (?<!\w\ <)(?:speak|say-as|phoneme|prosody|emphasis)\ ?/?>
    | (?:speak|say-as|phoneme|prosody|emphasis)\ ?/?>(?![\ ,.;:?!)])
    | /(?:break|speak|say-as|phoneme|prosody|emphasis|voice)>
    | audio\s(?:(?!controls|autoplay)[^<>]){1,500}+>
    | sub\ alias | say-as\s | !DOCTYPE\ speak | \?xml[^<>]{0,100}+>\s{0,100}+<(?:speak|!) )"""
)
#: That, or what may be `[word](/phonemes/)` or `[[ phonemes ]]`.
ANY_MARK = re.compile(SPEECH_TAG.pattern + r" | \]\(/ | \[\[")
