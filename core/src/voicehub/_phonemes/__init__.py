"""What the families share that speak phonemes through onnxruntime, in this process."""
