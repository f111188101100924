"""Titles, streets, references and other abbreviations."""

import re

from voicehub_text.forms.english.words import DOT
from voicehub_text.forms.names import COMPASS, table
from voicehub_text.forms.rules import Match, Reading, Style, after, any_of, before, rule

#: Before a name, with or without a full stop.
_TITLES = table("""
    Mr MR=Mister; Mrs MRS=Missus; Ms=Miz; Messrs=Messers; Prof=Professor; Capt=Captain
    Lieut Lt=Lieutenant; Sgt=Sergeant; Cpl=Corporal; Pvt=Private; Cmdr Cdr=Commander; Mme=Madame
    Mlle=Mademoiselle; Msgr=Monsignor; Supt=Superintendent; Insp=Inspector; Revd=Reverend; Mt=Mount
    Drs=Doctors
""")
#: Without their full stop, these are words or names.
_DOTTED_TITLES = table("""
    Col.=Colonel; Gen.=General; Maj.=Major; Adm.=Admiral; Brig.=Brigadier; Rev.=Reverend
    Fr.=Father; Hon.=Honorable; Gov.=Governor; Sen.=Senator; Rep.=Representative; Pres.=President
    Det.=Detective; Ft.=Fort; Rt.=Right; DR.=Doctor
""")
_STREETS = table("""
    Ave=Avenue; Blvd=Boulevard; Rd=Road; Ln=Lane; Ct=Court; Pl=Place; Sq=Square; Hwy=Highway
    Pkwy=Parkway; Expy=Expressway
""")
STREET = rf"(?:Street|Drive|Way|St|Dr|{'|'.join([*_STREETS, *_STREETS.values()])})\b"
#: Before a number.
_REFERENCES = table("""
    no=number; nos=numbers; p pg=page; pp=pages; vol=volume; vols=volumes; ch chap=chapter
    fig=figure; figs=figures; sec sect=section; para=paragraph; eq=equation; art=article; op=opus
    ext=extension; apt=apartment; ste=suite; rm=room; ver=version; tel=telephone; ca c=circa
""")
_COMMON = table("""
    e.g=for example; i.e=that is; etc &c=et cetera; vs=versus; viz=namely; cf=compare
    approx=approximately; dept=department; govt=government; misc=miscellaneous; incl=including
    Jr=Junior; Sr=Senior; Esq=Esquire; Inc=Incorporated; Ltd=Limited; Corp=Corporation
    Bros=Brothers; w/o=without; and/or=and or; he/she=he or she; his/her=his or her
""")
_WEEKDAYS = table("""
    Mon=Monday; Tue Tues=Tuesday; Wed=Wednesday; Thu Thur Thurs=Thursday; Fri=Friday; Sat=Saturday
    Sun=Sunday
""")
_WEEKDAY = rf"{any_of(_WEEKDAYS)}\b"
_DATE = r"(?:\d\d?/\d|(?:\d\w* )?(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\w*\.?,? ?\d)"
_OPENERS = (
    "The|A|An|It|He|She|They|We|I|You|This|That|There|Then|But|And|In|On|At|If|When|Turn|Keep|Go"
    "|Take|Continue|Follow|Head|Stay|Merge|Make|Use|Call|Please|Your|Our|My|His|Her|Their|After"
    "|For|From|To|So|Now|Next|Do|What|How|Why|Where|Who|These|Those|Is|Are|No|Yes|Walk|Drive|Exit"
)
#: After these, "no." is no answer.
_NUMBER_CUE = (
    r"(?i:\b(the|at|to|of|in|on|for|from|his|her|my|our|their|your|ranked|wore|wears|world|room|bus"
    r"|item|order|account|invoice|serial|part|model|case|track|symphony|issue|flight|platform)) "
)
_SAINTS = (
    "Paul|Peter|John|James|Mary|Louis|George|Patrick|Andrew|Thomas|Francis|Joseph|Michael|Mark|Luke"
    "|Matthew|Anne?|Helen|Lawrence|Nicholas|Martin|Augustine|Anthony|Catherine|Petersburg|Lucia"
    "|Lucie|Denis|Germain|Clair|Charles|Stephen|Vincent|David|Giles|Pancras|Albans|Kitts|Croix"
    "|Moritz|Tropez|Valentine|Bernard|Jude|Christopher|Benedict|Teresa|Cloud|Ives|Edmunds?|Marie"
)


@rule(
    rf"\b(?:{any_of(_TITLES)}\b\.?|{any_of(_DOTTED_TITLES)})(?=\s(?:and Mrs|de |van |von |[A-Z]))"
)
def title(found: Match, style: Style) -> Reading:
    """`Capt. Reed`."""
    if after(found, rf"\s(?:{_OPENERS}) ") or (
        found[0][:2] in ("Ft", "Mt") and before(found, r"\d ?")
    ):
        return None
    return _DOTTED_TITLES.get(found[0]) or _TITLES[found[0].rstrip(".")]


@rule(rf"\b(?P<street>(?:St|Dr)\b{DOT})\.?")
def title_or_street(found: Match, style: Style) -> Reading:
    """`Dr. Lane` against `Elm Dr.`, by the words on both sides."""
    as_title, as_street = ("Saint", "Street") if found[0][0] == "S" else ("Doctor", "Drive")
    name = r"(?:[A-Z][a-z]+|\d+(?:st|nd|rd|th)) "
    if not after(found, rf"\s(?!(?:{_OPENERS}|[NS][EW])\b[^.])[A-Z]"):
        return {"street": as_street} if before(found, rf"\b{name}") else None
    if before(found, rf"\b\d+ (?:[NSEW]\.? )?(?:{name}){{1,2}}|\d(?:st|nd|rd|th) "):
        return {"street": as_street}
    if not before(found, rf"\b(?!(?:{_OPENERS}|\w+day) ){name}"):
        return as_title
    if before(found, rf"\b(?:onto|along|down|off|via) (?:{name}){{1,2}}"):
        return {"street": as_street}
    is_placed = before(found, rf"\b(?:on|at|to|of|up|into|near|from|[Tt]ake) (?:{name}){{1,2}}")
    if as_title == "Doctor" and not is_placed:
        return as_title
    if as_title == "Saint" and after(found, rf"\s(?:{_SAINTS})s?\b"):
        if not before(found, rf"\b(?:on|at) (?!Mount|Port|Fort|Lake|Rue){name}"):
            return as_title
    elif as_title == "Saint" and is_placed and not before(found, "(?:Mount|Port|Fort|Lake|Rue) "):
        return {"street": as_street}
    # Left as written, it would be guessed at by the voice.
    return {"street": " ".join(found[0][:2].upper())}


@rule(rf"(?<=[a-z] ){any_of(_STREETS)}\b{DOT}")
def street(found: Match, style: Style) -> Reading:
    """`Fifth Ave.`, but not "Ave Maria"."""
    if before(found, r"\b[A-Z\d]\w+ ") and not after(found, " Maria"):
        return _STREETS[found[0].rstrip(".")]
    return None


@rule(rf"(?<![\w.'’])(?ai:{any_of(_REFERENCES)})\.(?= ?[\d(]| [ivxlc]+(?:[.,;)]|$)| [IVXLC]+\b)")
def reference(found: Match, style: Style) -> Reading:
    """`No. 5`, `pp. 12–15`, `vol. ii.`."""
    key = found[0][:-1].lower()
    is_number = after(found, r" ?\d")
    if not is_number and (key not in ("vol", "vols", "ch", "chap", "p", "pp") or found[0] == "P."):
        return None
    # "He said no. 10 people left."
    is_word = found[0] in ("no.", "art.", "fig.", "sec.", "apt.", "figs.", "sect.", "chap.", "op.")
    is_cited = before(found, r"(?i:\(|see |, )") or after(
        found, r" ?\d+(?:[.,;:)]|$| (?:is|in|of) )"
    )
    is_numbered = key == "no" and before(found, _NUMBER_CUE)
    if (is_word and not (is_cited or is_numbered)) or (
        key == "no" and _may_be_an_answer(found, style)
    ):
        return None
    if key in ("c", "ca") and not (found[0].islower() and after(found, r" ?\d{3,4}\b")):
        return None
    return _cased(_REFERENCES[key], found[0])


@rule(rf"(?<=\d )[NSEW]\.?(?= (?:(?:[A-Z][a-z]+|\d+[a-z]{{2}}) ){{1,2}}{STREET})")
def compass(found: Match, style: Style) -> Reading:
    """The `W.` of `12 W. Elm St.`."""
    return COMPASS[found[0][0]].capitalize()


@rule(rf"\b(?P<first>{_WEEKDAY}\.?)(?:(?P<dash>[-–])(?P<last>{_WEEKDAY}{DOT})|(?=,? {_DATE}))")
def weekday(found: Match, style: Style) -> Reading:
    """`Mon-Fri`, `Sat, Jan 5`. Elsewhere these may be words or names."""
    days = {
        group: _WEEKDAYS[found[group].rstrip(".")] for group in ("first", "last") if found[group]
    }
    return {**days, "dash": "to"}


@rule(
    rf"(?<![\w./-])(?P<word>{any_of({*_COMMON, *map(str.capitalize, _COMMON)})})(?![\w/]|\.\w)\.?"
)
def common(found: Match, style: Style) -> Reading:
    """`e.g.`, `etc.`, `Jr.`. One that can end a sentence keeps its full stop there."""
    key = found[0].rstrip(".")
    said = _COMMON.get(key) or _cased(_COMMON[key.lower()], key)
    if key.lower() in ("cf", "viz", "incl", "sr") and key == found[0]:
        return None
    if key == "Sr" and not before(found, r"[A-Z][a-z]+,? ") and after(found, " [A-Z]"):
        return "S R"  # senior, señor or sister
    leads_on = key.lower() in ("e.g", "i.e", "vs", "viz", "cf", "approx", "incl")
    ends = after(found, r"[\"”’')\]]*(?:[\s\0]*$|\n\n|\s+[\"“‘(]?[A-Z])")
    # "and/or" has no dot of its own, and "etc." leads to no number.
    is_last = ends or "/" in key or (key == "etc" and after(found, r"\s+[#\d]"))
    return {"word": said} if is_last and not leads_on else said


def _may_be_an_answer(found: Match, style: Style) -> bool:
    """ "Hurt? No. 3 cars were damaged." """
    if not after(found, r" \d"):
        return False
    earlier = (style.earlier + found.string[max(0, found.start() - 40) : found.start()])[-40:]
    if re.search(r"\?[\"”’]?\s+[\"“‘]?\Z", earlier):
        return True
    may_open = re.search(r"(?:\A|[.!,:\n—]|\b(?:said|says?|is|was))[\s\"“‘”]*\Z", earlier)
    is_named = after(found, r" \d+(?:\Z|[.,;:)](?!\d)| (?:[A-Z]|(?:is|was|has|in|on|and)\b))")
    return bool(may_open) and not is_named


def _cased(said: str, written: str) -> str:
    return said.capitalize() if written[0].isupper() else said
