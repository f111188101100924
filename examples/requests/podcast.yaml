task: text2audio
model: soulx-podcast-1.7b
backend: cuda
inputs:
  prompt: |
    [S1] Today we talk about ferries.
    Did you come by boat?
    [S2] I did. <|laughter|> It was late.
config:
  prompt_audios: [host.wav, guest.wav]
  prompt_texts: [Welcome back to the show., Thank you for having me.]
  seed: 42
