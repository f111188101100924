version: 1
text: Good morning.
model: main
options: {voice: witch, speed: 1.1}
output: morning.wav
