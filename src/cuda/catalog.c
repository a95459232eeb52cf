/* The CUDA libraries and tools that `doctor` looks for. */
#include "cuda/driver.h"

/* clang-format off */
static const struct library_entry libraries[] = {
    /* The driver under the name that many programs open, which may be the toolkit's stub. */
    {"libcuda.so", "libcuda"},
    {"cudart", "libcudart", "13 12 11.0 10.2 10.1", BY_POINTER, "cudaRuntimeGetVersion",
     PACKED_CUDA},
    {"NVRTC", "libnvrtc", "13 12 11.2 10.2 10.1", BY_PAIR, "nvrtcVersion"},
    {"cuBLAS", "libcublas", "13 12 11 10", BY_PROPERTY, "cublasGetProperty",
     .parts = "libcublasLt.so.11 libcublasLt.so.12 libcublasLt.so.13"},
    {"cuDNN", "libcudnn", "9 8 7", BY_RESULT, "cudnnGetVersion", PACKED_GROWING,
     "libcudnn_ops_infer.so.8 libcudnn_ops_train.so.8 libcudnn_cnn_infer.so.8 "
     "libcudnn_cnn_train.so.8 libcudnn_adv_infer.so.8 libcudnn_adv_train.so.8 "
     "libcudnn_graph.so.9 libcudnn_ops.so.9 libcudnn_cnn.so.9 libcudnn_adv.so.9 "
     "libcudnn_heuristic.so.9 libcudnn_engines_precompiled.so.9 "
     "libcudnn_engines_runtime_compiled.so.9"},
    {"cuFFT", "libcufft", "12 11 10", BY_PROPERTY, "cufftGetProperty"},
    {"cuRAND", "libcurand", "10", BY_PROPERTY, "curandGetProperty"},
    {"cuSOLVER", "libcusolver", "12 11 10", BY_PROPERTY, "cusolverGetProperty"},
    {"cuSPARSE", "libcusparse", "12 11 10", BY_PROPERTY, "cusparseGetProperty"},
    {"NCCL", "libnccl", "2", BY_POINTER, "ncclGetVersion", PACKED_GROWING},
    {"TensorRT", "libnvinfer", "10 8 7", BY_RESULT, "getInferLibVersion", PACKED_GROWING},
    {NULL},
};

static const char successors[] =
    "Use Nsight Systems (nsys) for timelines, and Nsight Compute (ncu) for counters.";
static const char older[] = "Use the one from a CUDA 12 toolkit, or an older one.";

static const struct tool_entry tools[] = {
    {"nvcc", "CUDA compiler"},
    {"nsys", "Nsight Systems", false, VENDOR_NVIDIA, 60, 0, "2025.4", older},
    {"ncu", "Nsight Compute", false, VENDOR_NVIDIA, 70, 0, "2025.3", older},
    {"nvprof", "nvprof", false, VENDOR_NVIDIA, 0, 75, NULL, successors},
    {"nvvp", "Visual Profiler", true, VENDOR_NVIDIA, 0, 75, NULL, successors},
    {"compute-sanitizer", "Compute Sanitizer", false, VENDOR_NVIDIA, 50, 0, "2025.3", older},
    {"cuda-gdb", "CUDA debugger", false, VENDOR_NVIDIA, 0, 0, "13.0", older},
    {NULL},
};
/* clang-format on */

const struct catalog cuda_catalog = {libraries, tools};
