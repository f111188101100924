"""WAV and PCM as they arrive, reference clips and output files. Plugins add other formats."""
