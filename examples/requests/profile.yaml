name: studio
models:
  - id: cosyvoice3-triton-trtllm
    task: text2audio
    backend: cuda
    port: 18001
    config: {vocoder_instances: 2}
  - id: soulx-podcast-1.7b
    task: text2audio
    port: 18080
    config: {temperature: 0.7}
  - id: indextts
    task: text2audio
    backend: ascend
    port: 9012
  - id: vllm-omni-speech
    task: text2audio
    port: 8091
