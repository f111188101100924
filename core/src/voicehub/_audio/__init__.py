"""Audio plumbing: WAV and PCM as they arrive, reference clips and output files."""
