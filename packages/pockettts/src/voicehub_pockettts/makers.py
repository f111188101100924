"""The makers' package, imported so that it does not leave the whole process with one thread."""

from importlib import import_module

from voicehub_pockettts.frames import one_thread

with one_thread():
    TTSModel = import_module("pocket_tts").TTSModel
