# Qwen3-TTS on one NVIDIA GPU, behind the gateway. Piper speaks on the CPU while the engine is down.
#   VOICEHUB_SERVER_KEYS=KEY docker compose -f deploy/compose.yaml up -d
name: voicehub

services:
  # It does not wait for the engine, which takes minutes to start.
  gateway:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [--config, /etc/voicehub/voicehub.yaml]
    environment:
      VOICEHUB_SERVER_KEYS: ${VOICEHUB_SERVER_KEYS:?Set it to the keys that callers will send}
    ports:
      - 127.0.0.1:8000:8000 # for other machines, put a proxy with TLS before it
    volumes:
      - ./config:/etc/voicehub:ro # the folder, so that a reload sees a file that an editor replaced
      - gateway:/var/lib/voicehub
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 35s # longer than drain_seconds
    restart: unless-stopped

  # It has no key, so its port is not published.
  engine:
    image: vllm/vllm-omni:v0.30.0
    command: >-
      vllm serve Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice --omni --host 0.0.0.0 --port 8091
      --deploy-config qwen3_tts.yaml --trust-remote-code
    ipc: host
    volumes:
      - engine:/root/.cache/huggingface
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
    restart: unless-stopped

volumes:
  gateway:
  engine:
