"""Two peers that are written here: plain copies through the CUDA driver, and through PyTorch.

`python3 copies.py NAME` prints one's GB/s as JSON. It has a process of its own, so that it holds no
context while gpuvet is measured.
"""

from __future__ import annotations

import ctypes
import json
import os
import statistics
import sys
from typing import Callable, Dict

Figures = Dict[str, float]

LINK_BYTES = 256 << 20
MEMORY_BYTES = 1 << 30
SAMPLES = 7
COPIES = 8


def median_rate(count: int, seconds_for_copies: Callable[[], float]) -> float:
    seconds_for_copies()
    seconds = statistics.median(seconds_for_copies() for _ in range(SAMPLES))
    return count * COPIES / seconds / 1e9


def cuda_driver() -> Figures:
    """Plain copies through the driver API, on random data, timed by events."""
    cuda = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        code = getattr(cuda, name)(*arguments)
        if code:
            raise RuntimeError(f"{name} returned {code}")

    def make(name: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        call(name, ctypes.byref(handle), *arguments)
        return handle

    call("cuInit", 0)
    call("cuCtxSetCurrent", make("cuDevicePrimaryCtxRetain", 0))
    figures = {}

    size = ctypes.c_size_t
    host = make("cuMemHostAlloc", size(MEMORY_BYTES), 0)
    ctypes.memmove(host, os.urandom(MEMORY_BYTES // 64) * 64, MEMORY_BYTES)
    first, second = (make("cuMemAlloc_v2", size(MEMORY_BYTES)) for _ in range(2))
    call("cuMemcpyHtoD_v2", first, host, size(MEMORY_BYTES))
    start, stop = (make("cuEventCreate", 0) for _ in range(2))

    def rate(name: str, to: object, source: object, count: int) -> float:
        def seconds() -> float:
            milliseconds = ctypes.c_float()
            call(name, to, source, size(count), None)
            call("cuEventRecord", start, None)
            for _ in range(COPIES):
                call(name, to, source, size(count), None)
            call("cuEventRecord", stop, None)
            call("cuEventSynchronize", stop)
            call("cuEventElapsedTime", ctypes.byref(milliseconds), start, stop)
            return milliseconds.value / 1e3

        return median_rate(count, seconds)

    figures["h2d"] = rate("cuMemcpyHtoDAsync_v2", first, host, LINK_BYTES)
    figures["d2h"] = rate("cuMemcpyDtoHAsync_v2", host, first, LINK_BYTES)
    figures["mem_copy"] = 2 * rate("cuMemcpyDtoDAsync_v2", second, first, MEMORY_BYTES)
    return figures


def pytorch() -> Figures:
    """Tensor.copy_ and sum, on CUDA or ROCm."""
    import torch  # type: ignore[import]

    first = torch.rand(MEMORY_BYTES // 4, device="cuda")
    second = torch.empty_like(first)
    part = first[: LINK_BYTES // 4]
    host = part.cpu().pin_memory()

    def rate(count: int, work: Callable[[], object]) -> float:
        def seconds() -> float:
            start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            work()
            start.record()
            for _ in range(COPIES):
                work()
            stop.record()
            stop.synchronize()
            return float(start.elapsed_time(stop)) / 1e3

        return median_rate(count, seconds)

    return {
        "h2d": rate(LINK_BYTES, lambda: part.copy_(host, non_blocking=True)),
        "d2h": rate(LINK_BYTES, lambda: host.copy_(part, non_blocking=True)),
        "mem_copy": rate(2 * MEMORY_BYTES, lambda: second.copy_(first)),
        "mem_read": rate(MEMORY_BYTES, first.sum),
    }


if __name__ == "__main__":
    print(json.dumps({"driver": cuda_driver, "pytorch": pytorch}[sys.argv[1]]()))
