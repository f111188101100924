"""Request files, in VoiceHub's format and in OmniRT's."""
