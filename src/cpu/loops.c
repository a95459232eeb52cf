#include "cpu/loops.h"

const struct cpu_loops *cpu_loops_usable(unsigned index)
{
    const struct cpu_loops *usable[3];
    unsigned count = 0;
#ifdef GPUVET_HAVE_AVX512
    if (__builtin_cpu_supports("avx512f"))
        usable[count++] = &cpu_loops_avx512;
#endif
#ifdef GPUVET_HAVE_AVX2
    if (__builtin_cpu_supports("avx2"))
        usable[count++] = &cpu_loops_avx2;
#endif
    usable[count++] = &cpu_loops_baseline;
    return index < count ? usable[index] : NULL;
}
