from .direction import DIRECTION as DIRECTION
from .screening.alphabets import Alphabet as Alphabet
from .screening.alphabets import EspeakAlphabet as EspeakAlphabet
from .screening.unreadable import Unreadable as Unreadable
from .screening.unreadable import UnreadableTextError as UnreadableTextError
