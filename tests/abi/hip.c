/*
 * gpuvet's HIP declarations against AMD's header. To compile is to pass. A header shows one
 * property layout: the old one before ROCm 6, and R0600 from then on.
 */
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

#include "check.h"
#include "hip/abi.h"

HIP_FUNCTIONS(CHECK_FUNCTION)

#define CHECK_CONSTANT(name, header_name, value) CHECK_EQUAL(header_name, value)
HIP_CONSTANTS(CHECK_CONSTANT)
CHECK_EQUAL(sizeof(hipUUID), 16)

#define CHECK_MEMBER(member, type, count, old_offset, r0600_offset)                  \
    CHECK_EQUAL(offsetof(hipDeviceProp_t, member), OFFSET(old_offset, r0600_offset)) \
    CHECK_EQUAL(sizeof(((hipDeviceProp_t *)0)->member), (count) * sizeof(type))

#ifdef hipDeviceProp_t
#define OFFSET(old_offset, r0600_offset) (r0600_offset)
HIP_R0600_MEMBERS(CHECK_MEMBER)
#else
#define OFFSET(old_offset, r0600_offset) (old_offset)
#endif
HIP_MEMBERS(CHECK_MEMBER)
