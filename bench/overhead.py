#!/usr/bin/env python3
"""Shows where a --full run's time goes outside the timed work, from its own timeline.

By default the cards are the tests' fakes, set to an H100's rates: the cards' time is then simulated
and the host's is real, and a real driver's start-up and allocations are missing. That shows what to
tune, and is no measurement of any card. With --real it takes this machine's own cards.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def fake_cards(build: Path, count: int, free_gib: float) -> dict[str, str]:
    settings = dict(
        COUNT=count, FREE=free_gib * 2**30, H2D=55, D2H=55, PEER_RATE=370, START_SECONDS=2e-6
    )
    return {
        "LD_LIBRARY_PATH": str(build / "tests/fakes/cuda"),
        "LD_PRELOAD": str(build / "tests/fakes/libfake_clock.so"),
        "FAKE_HOST_TAKES_TIME": "1",
        **{f"FAKE_CUDA_{key}": str(value) for key, value in settings.items()},
    }


def covered(spans: list[Any]) -> float:
    """The seconds during which at least one of the spans lasted."""
    total = reached = 0.0
    for span in sorted(spans, key=lambda span: float(span["ts"])):
        end = max(reached, span["ts"] + span["dur"])
        total += end - max(reached, span["ts"])
        reached = end
    return total / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build-test")
    parser.add_argument("--cards", type=int, default=1)
    parser.add_argument("--free", type=float, default=4, help="GiB on each fake card")
    parser.add_argument("--real", action="store_true")
    options = parser.parse_args()

    build = options.build.resolve()
    fakes = {} if options.real else fake_cards(build, options.cards, options.free)
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.json")
        command = [
            str(build / "gpuvet"),
            "--full",
            "--trace",
            str(trace),
            *([] if options.real else ["--backend", "cuda"]),
        ]
        subprocess.run(command, env={**os.environ, **fakes}, stdout=subprocess.DEVNULL, check=True)
        spans = [
            event for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "X"
        ]

    whole = max(span["ts"] + span["dur"] for span in spans) / 1e6
    parts = {"timed work": covered([span for span in spans if span["cat"] == "device"])}
    for name in ["prepare", "poison", "verify"]:
        parts[name] = covered([span for span in spans if span["name"] == name])
    parts["the rest"] = whole - sum(parts.values())
    print(f"{'Real' if options.real else 'Simulated'} --full: {whole:.1f} s")
    for name, seconds in parts.items():
        print(f"  {name:12}{seconds:6.2f} s {100 * seconds / whole:4.0f}%")


if __name__ == "__main__":
    main()
