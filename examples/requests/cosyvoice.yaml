task: text2audio
model: cosyvoice3-triton-trtllm
backend: cuda
inputs:
  prompt: The ferry leaves at half past six.
  audio: host.wav
  reference_text: Welcome back to the show.
config:
  stream: true
  token2wav_instances: 2
