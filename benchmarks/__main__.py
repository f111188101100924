"""python -m benchmarks [NAME ...]"""

import os
import platform
import sys

from benchmarks import calls, checker, gateway, jobs, snac_stream, startup, streams

ALL = {
    "cpu": calls.cpu,
    "in-flight": calls.in_flight,
    "connections": calls.connections,
    "startup": startup.startup,
    "first-audio": streams.first_audio,
    "long-text": streams.long_text,
    "many-streams": streams.many_streams,
    "memory": streams.memory,
    "snac": snac_stream.snac,
    "gateway-cost": gateway.cost,
    "gateway-first-byte": gateway.first_byte,
    "gateway-streams": gateway.many_streams,
    "gateway-memory": gateway.memory,
    "book-memory": jobs.book_memory,
    "book-jobs": jobs.book_jobs,
    "checker": checker.checker,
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
