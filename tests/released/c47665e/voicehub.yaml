version: 1
models:
  main:
    checkpoint: Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice
    backend: vllm
    endpoint: http://127.0.0.1:8091
    api_key_env: QWEN_KEY
    headers_env: {X-Team: QWEN_TEAM}
    timeout: 30
    extra_body: {priority: 2}
    options: {voice: ryan, language: English}
  designer:
    model_type: voxcpm
    backend: vllm
    endpoint: http://127.0.0.1:8091
  local: {model_type: piper}
voices:
  witch: {model: main, options: {voice: vivian, instruct: Hoarse.}}
  stranger: {model: designer, options: {seed: 7}}
server:
  port: 8001
  concurrency: 4
  queue: 8
  queue_seconds: 5
  idle_seconds: 5
  drain_seconds: 5
  max_body_bytes: 65536
  max_text_chars: 40
  reference_domains: ["*.example.org"]
  models:
    main: {concurrency: 2, queue: 3}
