"""python -m benchmarks [NAME ...]"""

import os
import platform
import sys

from benchmarks import (
    calls,
    checker,
    checker_align,
    dubs,
    failover,
    forms,
    gateway,
    jobs,
    kokoro_exact,
    kokoro_speed,
    missing_speech,
    piper_speed,
    reading,
    shards,
    snac_stream,
    startup,
    streams,
    text,
    unloading,
)

ALL = {
    "cpu": calls.cpu,
    "in-flight": calls.in_flight,
    "connections": calls.connections,
    "startup": startup.startup,
    "first-audio": streams.first_audio,
    "long-text": streams.long_text,
    "many-streams": streams.many_streams,
    "memory": streams.memory,
    "missing-speech": missing_speech.missing_speech,
    "snac": snac_stream.snac,
    "piper": piper_speed.piper,
    "piper-exact": piper_speed.exact,
    "piper-start": piper_speed.start,
    "piper-cores": piper_speed.cores,
    "kokoro": kokoro_speed.cpu,
    "kokoro-first-audio": kokoro_speed.first_audio,
    "kokoro-8-bit": kokoro_speed.quantized,
    "kokoro-memory": kokoro_speed.memory,
    "kokoro-exact": kokoro_exact.exact,
    "kokoro-int8": kokoro_exact.int8,
    "gateway-cost": gateway.cost,
    "gateway-first-byte": gateway.first_byte,
    "gateway-cache": gateway.cache_hit,
    "gateway-streams": gateway.many_streams,
    "gateway-fairness": gateway.fairness,
    "gateway-memory": gateway.memory,
    "unloading": unloading.memory,
    "failover": failover.added_wait,
    "book-memory": jobs.book_memory,
    "read-along-memory": jobs.read_along_memory,
    "book-jobs": jobs.book_jobs,
    "book-reading": reading.growth,
    "ray-cpu": shards.cpu,
    "ray-memory": shards.memory,
    "ray-workers": shards.workers,
    "dub-memory": dubs.memory,
    "dub-speech": dubs.speech,
    "checker": checker.checker,
    "align-cpu": checker_align.cpu,
    "align-growth": checker_align.growth,
    "text-cpu": text.cpu,
    "text-loading": text.loading,
    "text-growth": text.growth,
    "forms-cpu": forms.cpu,
    "forms-loading": forms.loading,
    "forms-growth": forms.growth,
}

if unknown := set(sys.argv[1:]) - set(ALL):
    sys.exit(f"Unknown: {', '.join(unknown)}. Known: {', '.join(ALL)}.")
print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
print("| Measure | Result | Target | Met | Figures |\n|---|---|---|---|---|")
for name in sys.argv[1:] or ALL:
    for measure, result, target, met, figures in ALL[name]():
        print(
            f"| {measure} | {result} | {target} | {'yes' if met else 'NO'} | {figures} |",
            flush=True,
        )
