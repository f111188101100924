version: 1
models:
  main:
    checkpoint: Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice
    backend: vllm
    endpoint: http://127.0.0.1:8091
    options: {voice: ryan, language: English, spoken_forms: true}
  cloner:
    checkpoint: Qwen/Qwen3-TTS-12Hz-1.7B-Base
    backend: vllm
    endpoint: http://127.0.0.1:8091
  local: {model_type: piper}
voices:
  witch: {options: {voice: vivian, lexicon: words.yaml}}
server:
  host: 127.0.0.1
  port: 8001
  keys_file: keys.txt
  allow_origins: ["https://app.example.org"]
  concurrency: 8
  queue: 16
  queue_seconds: 30
  idle_seconds: 30
  drain_seconds: 5
  max_connections: 100
  max_body_bytes: 4000000
  max_text_chars: 500
  text_format: markdown
  voices_dir: voices
  max_voices: 10
  reference_domains: ["*.example.org"]
  models:
    main: {concurrency: 4, queue: 8, fallback: local, first_audio_seconds: 30, ignore_options: [instructions]}
