task: text2audio
model: vllm-omni-speech
inputs:
  prompt: The ferry leaves at half past six.
config:
  upstream_model: Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice
  voice: vivian
  language: English
  response_format: flac
