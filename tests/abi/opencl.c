/* gpuvet's OpenCL declarations against Khronos's headers. To compile is to pass. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "check.h"
#include "opencl/abi.h"

OPENCL_FUNCTIONS(CHECK_FUNCTION)

#define CHECK_CONSTANT(name, value) CHECK_EQUAL(CL_##name, value)
OPENCL_ERRORS(CHECK_CONSTANT)
OPENCL_CONSTANTS(CHECK_CONSTANT)
CHECK_EQUAL(sizeof(cl_device_pci_bus_info_khr), 16)
CHECK_EQUAL(offsetof(cl_device_pci_bus_info_khr, pci_function), 12)
