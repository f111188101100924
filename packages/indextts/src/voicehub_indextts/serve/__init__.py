"""`voicehub serve-text2audio`: OmniRT's IndexTTS service, as the gateway with a native model."""
