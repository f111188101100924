"""CosyVoice3 on the makers' Triton runtime."""
