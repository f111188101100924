from .stage import Speak as Speak
