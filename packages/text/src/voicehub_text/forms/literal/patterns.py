"""What stands beside a sign."""

from voicehub_text.forms.groups import CURRENCY

VULGAR = "¼-¾⅐-⅞↉"
#: How a number or a price begins.
AMOUNT = rf"(?:{CURRENCY} ?)?(?:[.,]?\d|[{VULGAR}√∞π])"
#: A letter by itself, as in algebra.
LETTER = r"(?<![^\W\d])(?<!['’])[a-z]"
#: How the left side of an operator ends.
OPERAND = rf"(?:[\d)%°²³{VULGAR}]|{LETTER})"
