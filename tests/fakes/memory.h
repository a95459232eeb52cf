/* A fake card's memory. Device addresses are ones that the host cannot read. */
#ifndef FAKE_MEMORY_H
#define FAKE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FAKE_OUT_OF_MEMORY = 2 };

size_t memory_total(int device);
size_t memory_free(int device);

/*
 * The settings MOST_DEVICE and MOST_PINNED cap the bytes held at once. WRAPS_EVERY aliases blocks.
 */
int memory_allocate(int device, size_t bytes, uint64_t *address);
int memory_allocate_pinned(int device, size_t bytes, unsigned flags, void **host);
void memory_release(int device, uint64_t address);
void memory_release_pinned(void *host);

/* Pins the caller's own memory, until memory_release_pinned. */
void memory_register(void *host, size_t bytes);

/* The address by which kernels reach pinned memory. It is not the host's. */
uint64_t memory_map(void *host);
bool memory_is_mapped(uint64_t address);

/* Where the bytes really are. They must lie within one allocation of this device. */
char *memory_behind(int device, uint64_t address, size_t bytes);

/* Whether host memory is pinned. If it is, the range must lie within its allocation. */
bool memory_is_pinned(const void *host, size_t bytes);

#endif
