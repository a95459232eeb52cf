/* The kernels for hiprtc and hipcc. They need no header, since DTK's and ROCm's differ. */
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, KERNEL_THREADS)))
#define KERNEL_INLINE static inline __attribute__((device, always_inline))
#define ROLLED _Pragma("unroll 1")
#define UNROLLED _Pragma("unroll")

#define thread_index() __builtin_amdgcn_workitem_id_x()
#define block_index() __builtin_amdgcn_workgroup_id_x()

typedef unsigned long long item __attribute__((ext_vector_type(2)));

/* Streaming accesses, so that data used once does not pass for cache hits. */
#define item_load(from) __builtin_nontemporal_load(from)
#define item_store(to, value) __builtin_nontemporal_store(value, to)

#include "../common/kernel/kernels.inc"
