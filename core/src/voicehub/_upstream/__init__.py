"""What exists only to match upstream VoiceHub's API."""
