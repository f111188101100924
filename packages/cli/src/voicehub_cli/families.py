"""The families of this repository, so that those that are not installed can be named."""

#: By model type: the bundle's extra, and the models.
FAMILIES = {
    "cosyvoice": ("cosyvoice", "CosyVoice3"),
    "fishtts": ("fishtts", "Fish S2 Pro"),
    "higgstts": ("higgstts", "Higgs Audio v2"),
    "higgstts3": ("higgstts3", "Higgs Audio v3"),
    "indextts": ("indextts", "IndexTTS-2 and 2.5"),
    "kokoro": ("kokoro", "Kokoro-82M, on a CPU"),
    "llasa": ("llasa", "LLaSA"),
    "mosstts": ("mosstts", "MOSS-TTS"),
    "omnivoice": ("omnivoice", "OmniVoice"),
    "openai": ("openai", "any model behind /v1/audio/speech"),
    "orpheustts": ("orpheus", "Orpheus"),
    "piper": ("piper", "Piper's voices, on a CPU"),
    "qwen3tts": ("qwen3tts", "Qwen3-TTS"),
    "soulx": ("soulx", "SoulX-Podcast"),
    "voxcpm": ("voxcpm", "VoxCPM2"),
    "voxtral": ("voxtral", "Voxtral TTS"),
}
