"""The checkpoints that the rig pretends to have loaded."""

from typing import NamedTuple


class Checkpoint(NamedTuple):
    name: str
    model_type: str
    sample_rate: int
    #: vLLM-Omni's key for the first stage; "diffusion" for a diffusion pipeline.
    vllm: str
    #: SGLang-Omni's package for the model, where it has one.
    sglang: str | None = None
    channels: int = 1


def _qwen(name):
    return Checkpoint(name, "qwen3tts", 24000, "qwen3_tts", "qwen3_tts")


def _moss(name, rate=24000, vllm="moss_tts", sglang=None, channels=1):
    return Checkpoint(f"OpenMOSS-Team/{name}", "mosstts", rate, vllm, sglang, channels)


CHECKPOINTS = {
    "qwen-custom": _qwen("Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"),
    "qwen-base": _qwen("Qwen/Qwen3-TTS-12Hz-1.7B-Base"),
    "qwen-design": _qwen("Qwen/Qwen3-TTS-12Hz-1.7B-VoiceDesign"),
    "fish": Checkpoint(
        "fishaudio/s2-pro", "fishtts", 44100, "fish_speech_slow_ar", "fishaudio_s2_pro"
    ),
    "moss": _moss("MOSS-TTS-v1.5", sglang="moss_tts"),
    "moss-local": _moss(
        "MOSS-TTS-Local-Transformer-v1.5", 48000, "moss_tts_local", "moss_tts_local", 2
    ),
    "moss-realtime": _moss("MOSS-TTS-Realtime"),
    "moss-nano": _moss("MOSS-TTS-Nano", 48000, "moss_tts_nano"),
    "moss-dialogue": _moss("MOSS-TTSD-v1.0"),
    "moss-effect": _moss("MOSS-SoundEffect"),
    "moss-design": _moss("MOSS-VoiceGenerator"),
    "cosyvoice": Checkpoint(
        "FunAudioLLM/Fun-CosyVoice3-0.5B-2512",
        "cosyvoice",
        24000,
        "cosyvoice3_talker",
        "fun_cosyvoice3",
    ),
    "voxcpm": Checkpoint("openbmb/VoxCPM2", "voxcpm", 48000, "latent_generator"),
    "omnivoice": Checkpoint("k2-fsa/OmniVoice", "omnivoice", 24000, "diffusion"),
    "higgs": Checkpoint(
        "bosonai/higgs-audio-v2-generation-3B-base", "higgstts", 24000, "higgs_audio_v2"
    ),
    "higgs3": Checkpoint(
        "bosonai/higgs-audio-v3-tts-4b", "higgstts3", 24000, "higgs_audio_v3", "higgs_tts"
    ),
    "voxtral": Checkpoint(
        "mistralai/Voxtral-4B-TTS-2603", "voxtral", 24000, "audio_generation", "voxtral_tts"
    ),
    "index": Checkpoint("IndexTeam/IndexTTS-2", "indextts", 22050, "indextts2_talker"),
    "index-2.5": Checkpoint("IndexTeam/IndexTTS-2.5", "indextts", 22050, "indextts2_5_talker"),
}

#: "tuned" stands for a speaker that a fine-tune added.
SPEAKERS = ("vivian", "ryan", "aiden", "tuned")
VOXTRAL_VOICES = ("cheerful_female", "casual_male", "fr_female")
EMBEDDING_SIZE = 2048
