/* gpuvet's NVML declarations against nvml.h. To compile is to pass. */
#include <nvml.h>

#include "check.h"
#include "cuda/nvml_abi.h"

NVML_FUNCTIONS(CHECK_FUNCTION)
CHECK_EQUAL(sizeof(nvmlUtilization_t), 2 * sizeof(unsigned))
CHECK_EQUAL(offsetof(nvmlUtilization_t, gpu), 0)
