"""Against the vendors' real headers, compilers and libraries, none of which needs a GPU."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ARITHMETIC_TESTS, FAKES, REPO, STATUSES_WITHOUT_KERNELS, need

# GPUVET_VENDOR_PREFIXES lists further installs, such as a conda environment.
PREFIXES = [
    Path(prefix)
    for prefix in os.environ.get("GPUVET_VENDOR_PREFIXES", "").split(":")
    + [os.environ.get("CUDA_HOME"), "/usr/local/cuda", "/opt/rocm", "/usr"]
    if prefix
]
FOLDERS = [
    "bin",
    "include",
    "include/*-linux-gnu",
    "lib64",
    "lib",
    "lib/*-linux-gnu",
    "targets/*/include",
    "targets/*/lib",
]
KERNELS = {
    f"{verb}_{n}"
    for verb, depths in dict(
        write="248", copy="1248", read="48", check="1", triad="124", chase="1", gate="1", match="1",
        fp32="4", fp64="4", int32="4"
    ).items()
    for n in depths
}


def find_all(name):
    found = [
        path
        for prefix in PREFIXES
        for folder in FOLDERS
        for path in prefix.glob(f"{folder}/{name}")
    ]
    return need(found, name)


def find(name):
    return find_all(name)[0]


def output_of(*command):
    path = os.pathsep.join([str(prefix / "bin") for prefix in PREFIXES] + [os.environ["PATH"]])
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": path})
    assert done.returncode == 0, done.stderr
    return done.stdout


def split_kernels(listing, heading):
    parts = re.split(heading, listing)[1:]
    kernels = dict(zip(parts[::2], parts[1::2]))
    assert set(kernels) == KERNELS
    return kernels


def assert_tuned(kernels, load, wide_load, store, wide_store, spill):
    """Data moves 16 bytes at a time, nothing spills, and the loads are issued together."""
    for name, code in kernels.items():
        verb, depth = name.split("_")
        assert not re.search(spill, code), name
        if verb in ("chase", "gate", "match", *ARITHMETIC_TESTS):
            continue
        assert len(re.findall(load, code)) == len(re.findall(wide_load, code)), name
        if verb in ("write", "copy", "triad"):
            assert (
                len(re.findall(store, code)) == len(re.findall(wide_store, code)) >= int(depth)
            ), name
        if verb != "write":
            runs = [len(re.findall(wide_load, part)) for part in re.split(store, code)]
            assert max(runs) >= min(int(depth), 4), name


def assert_fused(kernels, branch, **instructions):
    """A loop holds 16 rounds of four chains, and next to nothing but their multiply-adds."""
    for verb, instruction in instructions.items():
        stretches = re.split(branch, kernels[f"{verb}_4"])
        loop = max(stretches, key=lambda stretch: len(re.findall(instruction, stretch)))
        lines = loop.splitlines()
        places = [i for i, line in enumerate(lines) if re.search(instruction, line)]
        between = [line for line in lines[places[0]:places[-1]] if line.strip()[:5] != "/* 0x"]
        assert 16 * 4 * 6 <= len(places) and len(between) < 1.03 * len(places), verb


def assert_tuned_for_sm_90(image):
    find("nvdisasm")
    listing = output_of(find("cuobjdump"), "-sass", "-arch", "sm_90", image)
    kernels = split_kernels(listing, r"Function : (\w+)")
    assert_tuned(kernels, r"LDG\.", r"LDG\.E\.128", r"STG\.", r"STG\.E\.128", r"\b(LDL|STL)")
    assert_fused(kernels, r"\bBRA\b", fp32=r"FFMA R", fp64=r"DFMA R", int32=r"IMAD R")
    assert "SR_VIRTUALSMID" in kernels["fp32_4"]


@pytest.fixture
def real(lab):
    lab.env["ASAN_OPTIONS"] += ":detect_leaks=0:handle_segv=0:alloc_dealloc_mismatch=0"
    lab.env["PATH"] += ":/usr/bin"
    return lab


@pytest.mark.parametrize(
    "source, header",
    [
        ("cuda", "cuda.h"),
        ("nvml", "nvml.h"),
        ("nccl", "nccl.h"),
        ("hip", "hip/hip_runtime_api.h"),
        ("opencl", "CL/cl.h"),
        ("cublas", "cublas_v2.h"),
        ("clblast", "clblast_c.h"),
        ("cblas", "cblas.h"),
        ("hipblas", "hipblas/hipblas.h"),
    ],
)
def test_the_hand_declared_abi_is_the_headers(source, header):
    if source == "hipblas" and not any((p / "include" / header).exists() for p in PREFIXES):
        pytest.skip("Neither Debian 12 nor conda-forge has hipBLAS, so CI does not.")
    for path in find_all(header):
        folders = [str(path)[: -len(header)], REPO / "src", REPO / "src/common"]
        includes = [f"-I{folder}" for folder in folders]
        output_of("cc", "-fsyntax-only", *includes, REPO / f"tests/abi/{source}.c")


@pytest.mark.parametrize(
    "images, source, compiler",
    [
        ("fatbin ptx cubin", "built-in nvcc image", "nvcc"),
        ("ptx cubin", "built-in PTX 6.0", "clang"),
        ("cubin", "NVRTC", "libnvrtc.so*"),
    ],
)
def test_each_source_of_cuda_kernels_in_its_turn_gives_tuned_code(real, images, source, compiler):
    real.libraries["compiler"] = find(compiler).parent
    image = real.folder / "image"
    real.cuda(images=images, save_image=image)
    report = real.report("--test", "mem_copy")
    assert (report["verdict"], report.device()["kernels"]) == ("pass", source)
    if compiler == "clang":
        output_of(find("ptxas"), "-arch=sm_90", image, "-o", f"{image}.cubin")
        image = f"{image}.cubin"
    assert_tuned_for_sm_90(image)


@pytest.fixture(params=["libamdhip64.so.5", "libhiprtc.so.6"])
def hiprtc(request, real):
    """A fake runtime with a real compiler beside it. ROCm 5.2 keeps hiprtc in its runtime."""
    compiler = find(request.param)
    shutil.copy(FAKES / "rocm6/lib/libamdhip64.so.6", real.folder / "libamdhip64.so.7")
    (real.folder / "libhiprtc.so").symlink_to(compiler)
    real.libraries.update(hip=real.folder, compiler=compiler.parent)
    real.script("hipcc", "exit 1")
    return real


def test_the_real_hiprtc_gives_tuned_code_for_gfx906(hiprtc):
    image = hiprtc.folder / "image"
    hiprtc.steer("HIP", count=1, target="gfx906:sramecc+:xnack-", save_image=image)
    report = hiprtc.report("--test", "mem_copy")
    assert (report["verdict"], report.device()["kernels"]) == ("pass", "hiprtc")

    listing = output_of(find("llvm-objdump*"), "-d", "--mcpu=gfx906", image)
    kernels = split_kernels(listing, r"<([a-z]+\d*_\d)>:")
    wide = "global_{}_dwordx4".format
    assert_tuned(
        kernels, "_load_dword.* v", wide("load"), "_store_", wide("store"), "buffer_|scratch_"
    )
    assert_fused(kernels, "s_cbranch", fp32="v_fmac?_f32", fp64="v_fma_f64")
    assert "HW_REG_HW_ID" in kernels["fp32_4"]


@pytest.mark.parametrize("hiprtc", ["libhiprtc.so.6"], indirect=True)
def test_on_rdna_the_kernel_tells_the_two_cus_of_a_wgp_apart(hiprtc):
    """Or units_seen would be half of compute_units, and a card at half its speed would pass."""
    image = hiprtc.folder / "image"
    hiprtc.steer("HIP", count=1, target="gfx1030", save_image=image)
    hiprtc.report("--test", "mem_copy")
    listing = output_of(find("llvm-objdump*"), "-d", "--mcpu=gfx1030", image)
    fields = set(re.findall(r"hwreg\((?:HW_REG_HW_ID1|23), (\d+), (\d+)\)", listing))
    assert fields == {("8", "1"), ("10", "4"), ("16", "1"), ("18", "3")}


def test_copies_survive_the_real_hiprtc_on_a_target_that_it_does_not_know(hiprtc):
    hiprtc.steer("HIP", count=1, target="gfx928:sramecc+:xnack-")
    report = hiprtc.report("--size", "1M")
    assert report.found == [("kernels-unavailable", "warn")]
    assert report.statuses() == STATUSES_WITHOUT_KERNELS


def test_the_real_hipcc_compiles_the_kernels(real):
    real.env["PATH"] = f"{find('hipcc').parent}:/usr/bin:/bin"
    real.hip("rocm6", target="gfx906:sramecc+:xnack-", fault="hiprtcCompileProgram 6")
    assert real.report("--test", "mem_copy").device().get("kernels") == "hipcc"


@pytest.mark.parametrize("name", ["libamdhip64.so.5", "libamdhip64.so.6"])
def test_the_real_hip_runtime_binds_and_answers(real, name):
    library = find(name)
    (real.folder / "libamdhip64.so.7").symlink_to(library)
    real.libraries.update(hip=real.folder, runtime=library.parent)
    real.env["HIP_VISIBLE_DEVICES"] = "-1"
    backend = real.report().backend("hip")
    assert (backend["status"], backend["library"]) == ("absent", str(library.resolve()))
    assert backend["reason"].startswith("hipGetDeviceCount returned 100")


def test_the_real_cublas_binds_and_its_refusal_of_a_fake_card_costs_only_its_test(real):
    real.libraries["blas"] = find("libcublas.so.13").parent
    real.cuda()
    report = real.report("--test", "fp32,gemm_bf16")
    assert report.statuses() == {"fp32": "ok", "gemm_bf16": "skipped"}
    assert report.results()["gemm_bf16"]["reason"].startswith("cublasCreate_v2 ")
    assert report["verdict"] != "fail"


def test_the_real_stub_library_is_named(real):
    (real.folder / "libcuda.so.1").symlink_to(find("stubs/libcuda.so"))
    real.libraries["cuda"] = real.folder
    real.use("server")
    report = real.report("--cpu-fallback")
    assert (report["verdict"], report.backend("cuda")["status"]) == ("no-gpu", "error")
    assert "cuInit returned 34 (this is the toolkit's stub library" in report.evidence(
        "stub-library"
    )


TOOL = """#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
static int push(const char *name) {
    FILE *log = fopen("fake.log", "a");
    return fprintf(log, "range %s\\n", name), fclose(log);
}
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t exports) {
    const NvtxExportTableCallbacks *callbacks = exports(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, 0);
    *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    return 1;
}
"""


def test_ranges_reach_a_profiler_through_the_real_nvtx(real, monkeypatch):
    monkeypatch.setenv("CPATH", str(find("nvtx3").parent))
    real.libraries["toolkit"] = find("libnvtx3interop.so.1").parent
    real.env["NVTX_INJECTION64_PATH"] = str(real.library("libtool.so", TOOL))
    real.cuda()
    real.report("--test", "h2d,d2h")
    assert real.log("range") == ["range h2d", "range d2h"]
