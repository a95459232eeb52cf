/* The part of NVML that gpuvet uses. tests/abi checks it against nvml.h. */
#ifndef GPUVET_CUDA_NVML_ABI_H
#define GPUVET_CUDA_NVML_ABI_H

typedef unsigned nvml_result;
typedef struct nvmlDevice_st *nvml_device;
typedef struct nvmlUtilization_st *nvml_utilization; /* two unsigned: GPU, then memory */

/* clang-format off */
#define NVML_FUNCTIONS(X) \
    X(REQUIRED, nvml_result, nvmlInit_v2, (void)) \
    X(REQUIRED, nvml_result, nvmlSystemGetDriverVersion, (char *, unsigned)) \
    X(REQUIRED, nvml_result, nvmlDeviceGetHandleByPciBusId_v2, (const char *, nvml_device *)) \
    X(OPTIONAL, nvml_result, nvmlDeviceGetUtilizationRates, (nvml_device, nvml_utilization)) \
    X(OPTIONAL, nvml_result, nvmlDeviceGetCurrPcieLinkGeneration, (nvml_device, unsigned *)) \
    X(OPTIONAL, nvml_result, nvmlDeviceGetCurrPcieLinkWidth, (nvml_device, unsigned *)) \
    X(OPTIONAL, nvml_result, nvmlDeviceGetMaxPcieLinkGeneration, (nvml_device, unsigned *)) \
    X(OPTIONAL, nvml_result, nvmlDeviceGetMaxPcieLinkWidth, (nvml_device, unsigned *))
/* clang-format on */

#endif
