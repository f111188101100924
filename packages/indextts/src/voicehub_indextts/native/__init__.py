"""IndexTTS-2 in this process, through the `IndexTTS2` class of index-tts."""
