"""Shouted words that a voice would take for initials. It reads other capitals well."""

import re

from voicehub_text.forms.rules import Match, Reading, Style, after, before, rule

#: Common words that are not also initials. One of them shows that its neighbours are shouted.
_WORDS = frozenset(
    """
    AN BE BY DO GO HE IF IS MY NO OF SO TO UP WE ALL AND ANY ARE ASK BAD BIG BOY BUT BUY CAN DAY DID
    END EAT FAR FEW FOR GET GOD GOT HAD HAS HER HIM HIS HOT HOW ITS LET MAN MAY MEN NEW NOT NOW OFF
    OLD ONE OUR OUT OWN PUT RAN RED RUN SAW SAY SEE SHE SIT THE TOO TRY TWO USE WAS WAY WHY YES YET
    YOU BACK BEEN CALL COME DOES DONE DOWN DROP FIND FROM GIVE GOOD HATE HAVE HEAR HELP HERE HOLD
    INTO JOIN JUST KEEP KILL KNOW LIKE LOOK LOVE MADE MAKE MORE MOVE MUST NEED ONCE ONLY OPEN OVER
    READ SAID SAVE SEND SHOW SOME STOP TAKE TELL THAN THAT THEM THEN THEY THIS TIME TOLD TOOK TURN
    VERY WAIT WANT WERE WHAT WHEN WILL WITH WORK YOUR ABOUT AFTER AGAIN BELIEVE FORGET LEAVE NEVER
    PLEASE THERE TOUCH TRUST WATCH WHERE DON'T CAN'T WON'T IT'S I'M I'LL I'VE LET'S THAT'S ISN'T
    """.split()  # noqa: SIM905
)
_CAPITALS = r"[A-Z]++(?:['’][A-Z]++)?(?!\w)"


@rule(r"(?<![\w'’.&/-])(?:IT|US|WHO|AM)(?![\w'’&/-]|\.\w)")
def shouting(found: Match, style: Style) -> Reading:
    """The `IT` of `STOP IT`, but not of `THE IT TEAM`."""
    if before(found, r"\b(?:THE|AN?|OUR|YOUR|\d+) "):
        return None
    left = before(found, rf"(?:\b{_CAPITALS}[,!?:]?\s){{1,4}}")
    right = after(found, rf"(?:[,!?:]?\s{_CAPITALS}){{0,4}}")
    company = " ".join(side[0] for side in (left, right) if side).replace("’", "'")
    return None if _WORDS.isdisjoint(re.findall(_CAPITALS, company)) else found[0].lower()
