from .alphabets import Alphabet as Alphabet
from .alphabets import EspeakAlphabet as EspeakAlphabet
from .direction import DIRECTION as DIRECTION
from .unreadable import Unreadable as Unreadable
from .unreadable import UnreadableTextError as UnreadableTextError
