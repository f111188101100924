"""Speech as novels write it, which espeak would spell out or misread."""

import re
from collections.abc import Callable, Iterator

from voicehub_phonemes.english.accents import in_accent
from voicehub_phonemes.ipa import VOWELS

Say = Callable[[str], str]

# "Mm" is a murmur and "mm" a unit; "Sh!" is a hush and "sh" a program. A voice holds a consonant
# that is repeated, where a length mark would make it add a vowel.
_INTERJECTIONS = {
    "m+-?h+m+": "mmhˈʌm",
    "m{3,}|(?-i:Mm)(?! [A-Z])": "ˈmmm",
    "h+m+": "hmmm",
    "h+m+p[hf]+": "hˈʌmf",
    "s+h{2,}|s{2,}h(?=!)|sh(?=!)|(?-i:Sh)(?=,)": "ʃʃʃ",
    "ps{2,}t+": "psst",
    "tsk+|tch": "tˈɪsk",
    "br{2,}": "bˈɜː",
    "gr{2,}": "ɡˈɜː",
    "pf{2,}t*|pft": "pfft",
    "z{3,}": "zzz",
    "uh-?huh": "ʌhˈʌ",
    "uh-uh": "ˈʌ ˈʌ",
    "uh-oh": "ˈʌ ˈoʊ",
    "uh{2,}|u{2,}h+": "ˈʌ",
    "a{2,}h+": "ˈɑː",
    "o{3,}h*": "ˈuː",
    "a+w{2,}": "ˈɔː",
    "e+w{2,}": "ˈiːuː",
    "ahem": "ɐhˈɛm",
    "heh": "hˈɛ",
}
_CLIPPED = {
    "'em(?!')": "əm",
    "(?-i:'im)(?!')": "ɪm",
    "(?-i:'er)(?!')": "ɚ",
    "(?<!letter )(?<!an )(?<!the )(?-i:'n'?)": "ən",
    "'(?:cause|cos)(?!'| and | of )": "kəz",
    "(?<!')an'": "ən",
    "(?<!')o'": "ə",
    "ol'": "ˈoʊl",
    "d'you": "dʒuː",
    "d'ye|d'ya": "dʒə",
    "e'en": "ˈiːn",
    "wha(?=['—–]|-(?!\\w))": "wˈʌ/wˈɒ",
}
_KNOWN = _INTERJECTIONS | _CLIPPED
_START, _END = r"(?<![\w./])(?<!\w')", r"(?!\w|'\w|[./]\w)"
_KNOWN_WORD = re.compile(f"(?i){_START}(?:{'|'.join(f'({each})' for each in _KNOWN)}){_END}")

_ONSET = "[b-df-hj-np-tv-z]|[cpstw]h|[bcdfgpt]r|[bcfgps]l|s[ckmnptw]|s[cpt]r|thr|tw|wr|kn"
_STAMMER = re.compile(
    rf"(?i)(?<![\w-])(?<!\w')(?P<sound>{_ONSET}|[aeiou])(?:[-—](?P=sound)){{0,8}}"
    r"(?=[-—](?P<word>(?P=sound)[a-z']+|(?<=I.)I(?:'[a-z]+)?)(?!\w))"
)
# A letter's name begins these: a capital that its place does not explain, initials, and some words.
_LETTERED = re.compile(
    r"(?<=[\w,;] )[A-HJ-Z]-[a-z]{2}|[A-Z]-[A-Z]{2,4}\b(?![!?])"
    r"|(?i:b-b(?:all|oy)|c-c(?:lamp|lass|lef|orp)|d-day|e-e(?:dition|xam)|s-shape|t-t(?:est|op\b))"
)
_CUT_OFF = re.compile(rf"(?<![\w'.-])(?:{_ONSET}|[STW]h)(?=(?:—|--?)(?:[\"'?!]|\s*$))")
_DROPPED_G = re.compile(rf"{_START}[A-Z]?[a-z]++(?<=in)(?<!ain)'(?!\w)")
_QUOTE = re.compile(r"(?P<opens>(?<![\w,.!?])'(?=\w))|(?<=[,.!?—])'")
_STRETCHED = re.compile(rf"(?i){_START}(?=[a-z]*?([a-z])\1\1)(?-i:[A-Z]?[a-z]++|[A-Z]++)(?!\w)")
_RUN = re.compile(r"([a-z])\1{2,}")
# Words with two of the letter that is stretched. Others have one.
_DOUBLED = re.compile(
    r"(?:t|b|w|z|m)oo|g?ood|[cfpt]ool|(?:s|m|n|sp)oon|[lbtc]ook|(?:b|d|r|z)oom|[fm]ood|(?:wh)?oops"
    r"|[dp]oor|\w*ee(?:[dkmnpt]|ze|se|l|t\w+)?|[^aeiou]*[aeiou](?:ll|ss|ff|zz|rr|pp|tt)[oy]?"
)
_LETTERS = re.compile(
    r"\b(?:(?i:the|your|two|three|four|five|all|straight|and) |(?=\ws and [A-Z]s\b))"
    rf"(?P<plural>[B-HJ-LNP-TV-Z]s){_END}"
)


def informal_in(text: str, accent: str, say: Say) -> Iterator[tuple[int, int, str]]:
    """The start, end and phonemes of each such word. `say` gives those of an ordinary one."""
    text = text.replace("’", "'").replace("‘", "'").replace("”", '"')
    for found in _KNOWN_WORD.finditer(text):
        if not _is_initials(found):
            yield *found.span(), in_accent([*_KNOWN.values()][(found.lastindex or 1) - 1], accent)
    yield from _stammers(text, say)
    for found in _CUT_OFF.finditer(text):
        yield *found.span(), _start_of(say(f"{found[0]}op"), found[0])
    for found in _DROPPED_G.finditer(text):
        if re.search("(?i)[aeiouy]", found[0][:-3]) and not _ends_quotation(found):
            yield *found.span(), re.sub("ŋ$", "n", say(f"{found[0][:-1]}g"))
    for found in _STRETCHED.finditer(text):
        if word := None if _is_initials(found) else _unstretched(found[0].lower()):
            yield *found.span(), say(word)
    for found in _LETTERS.finditer(text):
        yield *found.span("plural"), say(f"{found['plural'][0]}'s")


def _is_initials(found: re.Match[str]) -> bool:
    """As "HMM" and "IEEE" are, but not "HMM!" or "NOOOO"."""
    is_cried = found.string.startswith("!", found.end())
    return found[0].isupper() and found[0].isalpha() and len(found[0]) < 5 and not is_cried


def _stammers(text: str, say: Say) -> Iterator[tuple[int, int, str]]:
    for found in _STAMMER.finditer(text):
        if not _LETTERED.match(text, found.start()):
            sound = _start_of(say(found["word"]), found["sound"])
            for each in re.finditer(r"\w+", found[0]):
                yield found.start() + each.start(), found.start() + each.end(), sound


def _start_of(phonemes: str, letters: str) -> str:
    """What a word's first letters say. Consonants get the least of a vowel, to carry them."""
    if consonants := re.match(f"(?:tʃ|dʒ|[^{VOWELS}ˈˌ]){{1,{len(letters)}}}", phonemes):
        return f"{consonants[0]}ə"
    return "".join(re.findall("^[ˈˌ]?(.[ːɪʊ]?)", phonemes))


def _ends_quotation(found: re.Match[str]) -> bool:
    """Whether its apostrophe closes a quotation, as in "the word 'begin' is", and no g is lost."""
    text, reach = found.string, 200
    before = list(_QUOTE.finditer(text, max(0, found.start() - reach), found.start() + 1))
    after = _QUOTE.search(text, found.end(), found.end() + reach)
    return bool(before and before[-1]["opens"]) and (not after or bool(after["opens"]))


def _unstretched(word: str) -> str | None:
    """The word that "nooo" or "goood" stands for. None for "www" or "xxiii"."""
    single, double = _RUN.sub(r"\1", word), _RUN.sub(r"\1\1", word)
    if len(single) < 2 or not re.search("[aeiouy]", word) or not word.strip("ivxlc"):
        return None
    return double if _DOUBLED.fullmatch(double) else single
