/* The project's real kernel source, compiled for the host. Threads run one after another. */
#ifndef FAKE_KERNELS_H
#define FAKE_KERNELS_H

#include <stdint.h>

struct fake_kernel;

/* NULL if the source has no such kernel. */
const struct fake_kernel *fake_kernel_find(const char *name);
const char *fake_kernel_name(const struct fake_kernel *kernel);

struct fake_launch {
    const struct fake_kernel *kernel;
    unsigned grid, block;
    uint64_t items, seed, blocks;
};

void fake_kernel_run(const struct fake_launch *launch, void *to, const void *from,
                     const void *with);

#endif
