version: 1
text: Good morning. This was spoken from a request file.
model_type: piper
options: {speed: 1.1}
output: outputs/piper.mp3
