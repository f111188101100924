task: text2audio
model: indextts
backend: ascend
inputs:
  prompt: The ferry leaves at half past six.
config:
  streaming_mode: token_window
  stream: true
