"""The tools that gpuvet is set beside. Each figure is in gpuvet's unit, and counted its way."""

from __future__ import annotations

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Callable

from copies import MEMORY_BYTES, Figures


@dataclass
class Peer:
    name: str
    backend: str
    commands: list[list[str]]  # each has rounds of its own, which keeps a round short
    read: Callable[[str, str], Figures]  # from gpuvet's path and all that the commands printed
    # For gpuvet, where the peer's differs from its defaults; it may depend on the device.
    size: str | Callable[[Any], str] | None = None
    whole_node: bool = False  # else it takes the first device
    products: tuple[str, ...] = ()  # tests whose TEST=SIZE, as gpuvet chooses it, end the command

    def is_installed(self, gpuvet: str) -> bool:
        """gpuvet's own link named bandwidthTest is no peer."""
        path = shutil.which(self.commands[0][0])
        return path is not None and not os.path.samefile(path, gpuvet)

    def size_options(self, device: Any) -> list[str]:
        size = self.size(device) if callable(self.size) else self.size
        return ["--size", size] if size else []


def figures_of(report: Any) -> Figures:
    """Each test's median over the cards, or over the pairs."""
    values = defaultdict(list)
    for holder in [report, *report["devices"]]:
        for result in holder["results"]:
            if result["status"] == "ok" and not result.get("sweep"):
                values[result["test"]].append(result["value"])
    return {test: statistics.median(each) for test, each in values.items()}


def read_log(gpuvet: str, output: str) -> Figures:
    """gpuvet knows these tools' units and byte counting."""
    done = subprocess.run(
        [gpuvet, "show", "-", "--json"], input=output, capture_output=True, text=True
    )
    return figures_of(json.loads(done.stdout)) if done.returncode == 0 else {}


def read_json(gpuvet: str, output: str) -> Figures:
    return dict(json.loads(output)) if output else {}


def read_babelstream(gpuvet: str, output: str) -> Figures:
    rows = re.findall(r"^(Copy|Triad)\s+([\d.]+)", output, re.MULTILINE)
    return {f"mem_{name.lower()}": float(megabytes) / 1e3 for name, megabytes in rows}


LIKWID_KERNELS = {
    "load": ("mem_read", 1),
    "store_mem": ("mem_write", 1),
    "copy_mem": ("mem_copy", 2),
    "stream_mem": ("mem_triad", 3),
}


def likwid_width() -> str:
    with open("/proc/cpuinfo") as cpuinfo:
        return "avx512" if " avx512f " in cpuinfo.read() else "avx"


def likwid_commands() -> list[list[str]]:
    """Its widest non-temporal kernels, with a thread on every allowed processor."""
    width, threads = likwid_width(), len(os.sched_getaffinity(0))
    return [
        ["likwid-bench", "-t", f"{kernel}_{width}", "-i", "5", "-w"]
        + [f"N:{buffers * MEMORY_BYTES // 1000}kB:{threads}"]
        for kernel, (_, buffers) in LIKWID_KERNELS.items()
    ]


def read_likwid(gpuvet: str, output: str) -> Figures:
    runs = re.findall(r"^Test: (\w+)_avx.*?^MByte/s:\s+([\d.]+)", output, re.MULTILINE | re.DOTALL)
    return {LIKWID_KERNELS[kernel][0]: float(megabytes) / 1e3 for kernel, megabytes in runs}


def peakflops_commands() -> list[list[str]]:
    """Its widest kernels of fused multiply-adds, for about as long as gpuvet runs its own."""
    width, threads = likwid_width(), len(os.sched_getaffinity(0))
    return [
        ["likwid-bench", "-t", f"{kernel}_{width}_fma", "-i", "300000", "-w"]
        + [f"N:{16 * threads}kB:{threads}"]
        for kernel in ["peakflops_sp", "peakflops"]
    ]


def read_peakflops(gpuvet: str, output: str) -> Figures:
    runs = re.findall(r"^Test: peakflops(_sp)?.*?^MFlops/s:\s+([\d.]+)", output, re.M | re.DOTALL)
    return {"fp32" if single else "fp64": float(megaflops) / 1e6 for single, megaflops in runs}


def read_clpeak_compute(gpuvet: str, output: str) -> Figures:
    """The best of its vector widths."""
    rows = {"fp32": "float", "fp64": "double", "int32": "int"}
    found = {test: re.findall(rf" {row}\d* *: ([\d.]+)", output) for test, row in rows.items()}
    return {test: max(map(float, figures)) / 1e3 for test, figures in found.items() if figures}


def read_clpeak(gpuvet: str, output: str) -> Figures:
    """The best of its vector widths, and of its blocking and other copies. Maps move no data."""
    rows = {"mem_read": r"float\d*", "h2d": "enqueueWriteBuffer", "d2h": "enqueueReadBuffer"}
    found = {test: re.findall(rf"{row}[ a-z-]*: ([\d.]+)", output) for test, row in rows.items()}
    return {test: max(map(float, figures)) for test, figures in found.items() if figures}


def clpeak_size(device: Any) -> str:
    """As clpeak 1.1 chooses it."""
    most = 1 << 29 if device["vendor"] == "cpu" else 1 << 31
    return str(min(most, device["properties"]["max_buffer_bytes"] // 2))


CLPEAK = [
    ["clpeak", "--platform", "0", "--device", "0", f"--{kind}-bandwidth"]
    for kind in ("global", "transfer")
]
CLPEAK_COMPUTE = "clpeak --platform 0 --device 0 --compute-sp --compute-dp --compute-integer"
NVBANDWIDTH = """nvbandwidth --bufferSize 512 --testcase
    host_to_device_memcpy_ce device_to_host_memcpy_ce host_to_device_memcpy_sm
    device_to_host_memcpy_sm host_to_device_bidirectional_memcpy_ce
    device_to_host_bidirectional_memcpy_ce device_local_copy host_to_all_memcpy_ce
    all_to_host_memcpy_ce device_to_device_memcpy_write_ce
    device_to_device_bidirectional_memcpy_write_ce"""
BANDWIDTH_TEST = "bandwidthTest --csv --mode=range --start=268435456 --end=268435456 --increment=1"
STREAM_SIZE = ["--arraysize", str(MEMORY_BYTES // 8)]
COPIES = [sys.executable, os.path.join(os.path.dirname(os.path.abspath(__file__)), "copies.py")]
PRODUCTS = [sys.executable, os.path.join(os.path.dirname(COPIES[1]), "products.py")]
REAL_PRODUCTS = ("gemm_fp64", "gemm_fp32")
FLOAT_PRODUCTS = (*REAL_PRODUCTS, "gemm_tf32", "gemm_fp16", "gemm_bf16")

PEERS = [
    Peer("nvbandwidth", "cuda", [NVBANDWIDTH.split()], read_log, "512M", whole_node=True),
    Peer("bandwidthTest", "cuda", [BANDWIDTH_TEST.split()], read_log, "256M"),
    Peer("BabelStream", "cuda", [["cuda-stream", *STREAM_SIZE]], read_babelstream),
    Peer("CUDA driver", "cuda", [[*COPIES, "driver"]], read_json),
    Peer("PyTorch", "cuda", [[*COPIES, "pytorch"]], read_json),
    Peer("rocm-bandwidth-test", "hip", [["rocm-bandwidth-test"]], read_log, "64M", whole_node=True),
    Peer("BabelStream", "hip", [["hip-stream", *STREAM_SIZE]], read_babelstream),
    Peer("PyTorch", "hip", [[*COPIES, "pytorch"]], read_json),
    Peer("clpeak", "opencl", CLPEAK, read_clpeak, clpeak_size),
    Peer("likwid-bench", "cpu", likwid_commands(), read_likwid),
    Peer("torch.mm", "cuda", [[*PRODUCTS, "pytorch"]], read_json, products=FLOAT_PRODUCTS),
    Peer("torch.mm", "hip", [[*PRODUCTS, "pytorch"]], read_json, products=FLOAT_PRODUCTS),
    Peer("clpeak compute", "opencl", [CLPEAK_COMPUTE.split()], read_clpeak_compute),
    Peer("CLBlast", "opencl", [[*PRODUCTS, "clblast"]], read_json, products=REAL_PRODUCTS),
    Peer("likwid peakflops", "cpu", peakflops_commands(), read_peakflops),
    Peer("OpenBLAS", "cpu", [[*PRODUCTS, "openblas"]], read_json, products=REAL_PRODUCTS),
]
