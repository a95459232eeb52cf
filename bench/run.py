#!/usr/bin/env python3
"""Runs gpuvet and every installed peer in turn, several rounds over, and prints the ratios."""

from __future__ import annotations

import argparse
import json
import os
import resource
import statistics
import subprocess
import time
from collections import defaultdict
from functools import partial
from typing import Any, Callable

import peers
from peers import Figures


def run_gpuvet(program: str, *arguments: str) -> tuple[Any, float]:
    """The report, and the seconds from start to exit."""
    started = time.perf_counter()
    done = subprocess.run([program, "--json", *arguments], stdout=subprocess.PIPE)
    return json.loads(done.stdout), time.perf_counter() - started


def gpuvet_figures(program: str, device: str) -> Figures:
    report, seconds = run_gpuvet(program, "--device", device)
    if report["verdict"] not in ("pass", "warn"):
        raise SystemExit(f"{device} does not pass: {json.dumps(report['findings'], indent=1)}")
    results = report["devices"][0]["results"]
    figures = {r["test"]: r["value"] for r in results if r["status"] == "ok"}
    return {**figures, "run_seconds": seconds}


def take_rounds(tools: dict[str, Callable[[], Figures]], rounds: int) -> dict[str, Any]:
    """tool -> key -> one value for each round. A tool that gives nothing is not asked again."""
    taken: dict[str, Any] = {name: defaultdict(list) for name in tools}
    for number in range(rounds):
        for name, tool in tools.items():
            if number == 0 or taken[name]:
                for key, value in tool().items():
                    taken[name][key].append(value)
    return taken


def summary(values: list[float]) -> str:
    """The median, and the range as a share of it."""
    median = statistics.median(values)
    return f"{median:8.1f} {100 * (max(values) - min(values)) / median:6.1f}%"


def compare(program: str, device: Any, others: dict[str, Any], rounds: int) -> None:
    taken = take_rounds(
        {"gpuvet": partial(gpuvet_figures, program, device["id"]), **others}, rounds
    )
    ours = taken.pop("gpuvet")
    seconds = ours.pop("run_seconds")
    pin_rate = device["properties"].get("memory_pin_rate")

    print(f"\n{device['id']}  {device['name']}: GB/s, median and range of {rounds} rounds")
    columns = "test gpuvet range peer theirs range ratio best".split()
    print("{:14}{:>8}{:>8}  {:14}{:>8}{:>8}{:>8}{:>8}".format(*columns))
    for test, values in ours.items():
        rivals = {name: theirs[test] for name, theirs in taken.items() if test in theirs}
        if pin_rate and test.startswith("mem_"):
            rivals["pin rate"] = [pin_rate]
        for name, theirs in rivals.items():
            ratio = statistics.median(values) / statistics.median(theirs)
            ratios = f"{ratio:8.3f}{max(values) / max(theirs):8.3f}"
            print(f"{test:14}{summary(values)}  {name:14}{summary(theirs)}{ratios}")
        if not rivals:
            print(f"{test:14}{summary(values)}")

    print("ratio: of the medians; best: of each side's best round, for a machine that is shared")
    print(f"gpuvet's whole run: {statistics.median(seconds):.2f} s")
    for name, theirs in taken.items():
        if "start_seconds" in theirs:
            print(f"{name} start-up alone: {statistics.median(theirs['start_seconds']):.2f} s")
        if not theirs:
            print(f"{name}: not installed, or not for this device")


def print_footprint(program: str, device: str) -> None:
    """Call before any peer has run: the peak is that of the largest child so far."""
    run_gpuvet(program, "--device", device)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"Peak resident memory while testing {device}: {peak / 1024:.0f} MiB")


def print_start_up(program: str, *arguments: str) -> None:
    times = []
    for _ in range(21):
        started = time.perf_counter()
        subprocess.run([program, *arguments], stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    print(f"gpuvet {' '.join(arguments)}: {1e3 * statistics.median(times):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "build", "gpuvet")
    parser.add_argument("--gpuvet", default=built, help="the program; build/gpuvet by default")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-cpu", action="store_true", help="leave the CPU out")
    options = parser.parse_args()
    program = options.gpuvet

    gpus = run_gpuvet(program, "query")[0]["devices"]
    print_start_up(program, "--help")
    if gpus:
        print_footprint(program, gpus[0]["id"])
        others = {name: partial(peers.run_gpu_peer, name) for name in peers.GPU_PEERS}
        compare(program, gpus[0], others, options.rounds)
    else:
        print_start_up(program, "check")
    if not options.no_cpu:
        cpu = run_gpuvet(program, "query", "--backend", "cpu")[0]["devices"][0]
        compare(program, cpu, {"likwid-bench": peers.run_likwid}, options.rounds)


if __name__ == "__main__":
    main()
