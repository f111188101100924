"""XCodec2's sample rate, and the samples that one code stands for."""

SAMPLE_RATE, CODE_SAMPLES = 16000, 320
