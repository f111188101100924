from . import books as books
from .encoder import Encoder as Encoder
from .formats import FORMATS as FORMATS
from .resampler import Resampler as Resampler
from .tempo import Tempo as Tempo
from .tempo import stretched as stretched
