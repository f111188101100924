# The config of deploy/compose.yaml. Outside it, change the engine's address.
models:
  main:
    checkpoint: Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice
    backend: vllm
    endpoint: http://engine:8091
    timeout: 60  # for each piece; a frozen engine holds its callers this long
    options: {voice: ryan}
  local:
    model_type: piper

server:
  models:
    main:
      fallback: local
      first_audio_seconds: 3
      ignore_options: [instructions, language, seed]
