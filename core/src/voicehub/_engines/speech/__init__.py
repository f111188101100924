"""The speech transport: `/v1/audio/speech`, in each engine's dialect."""
