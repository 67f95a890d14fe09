"""stolen.py SECONDS: as stolen.c, under 50 different Python functions."""
import sys
import time
from typing import Any

FRAMES = 50
SHORTEST_GAP = 2e-6


def watch(seconds: float) -> float:
    start = last = time.perf_counter()
    stolen = 0.0
    while last - start < seconds:
        now = time.perf_counter()
        if now - last > SHORTEST_GAP:
            stolen += now - last
        last = now
    return stolen / (last - start)


names: dict[str, Any] = {"level_0": watch}
for level in range(1, FRAMES - 1):
    exec(f"def level_{level}(seconds):\n    return level_{level - 1}(seconds)", names)
print(names[f"level_{FRAMES - 2}"](float(sys.argv[1])))
