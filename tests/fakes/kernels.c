#include "kernels.h"

#include <string.h>

static unsigned thread_now, block_now;

typedef struct __attribute__((aligned(16))) {
    unsigned long long x, y;
} item;

#define KERNEL static
#define ROLLED
#define UNROLLED
#define thread_index() thread_now
#define block_index() block_now
#define item_load(from) (*(from))
#define item_store(to, value) (*(to) = (value))

#include "kernel/kernels.inc"

struct fake_kernel {
    const char *name;
    void (*run)(ARGUMENTS);
};

static const struct fake_kernel kernels[] = {
    {"write_2", write_2}, {"write_4", write_4}, {"write_8", write_8}, {"copy_1", copy_1},
    {"copy_2", copy_2},   {"copy_4", copy_4},   {"copy_8", copy_8},   {"read_4", read_4},
    {"read_8", read_8},   {"check_1", check_1}, {"triad_1", triad_1}, {"triad_2", triad_2},
    {"triad_4", triad_4}, {"chase_1", chase_1}, {"gate_1", gate_1},
};

const struct fake_kernel *fake_kernel_find(const char *name)
{
    for (size_t i = 0; i < sizeof kernels / sizeof kernels[0]; i++) {
        if (strcmp(kernels[i].name, name) == 0)
            return &kernels[i];
    }
    return NULL;
}

const char *fake_kernel_name(const struct fake_kernel *kernel)
{
    return kernel->name;
}

void fake_kernel_run(const struct fake_launch *launch, void *to, const void *from, const void *with)
{
    for (block_now = 0; block_now < launch->grid; block_now++) {
        for (thread_now = 0; thread_now < launch->block; thread_now++)
            launch->kernel->run(to, from, with, launch->items, launch->seed,
                                (unsigned)launch->blocks);
    }
}
