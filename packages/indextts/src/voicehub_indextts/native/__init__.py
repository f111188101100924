"""IndexTTS-2 in this process, through the makers' own `IndexTTS2` class."""
