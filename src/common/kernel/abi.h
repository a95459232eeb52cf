/*
 * What host and kernels agree on. Compiled as C, CUDA and HIP, with no header.
 *
 * Every kernel is (to, from, items, seed, blocks), where an item is 16 bytes, and is launched with
 * `blocks` blocks of KERNEL_THREADS threads.
 *
 *   write  fills `to` with the pattern of `seed`
 *   copy   copies `from` to `to`
 *   read   adds up the words of `from`; each thread leaves its sum in a word of `to`
 *   check  compares `from` with the pattern; each thread leaves a kernel_tally in `to`
 *
 * The host zeroes those answers first, so a backend may leave fewer, as long as they add up.
 * No kernel uses barriers, shuffles or atomics: they differ between vendors, and the host adds up
 * the threads' answers outside the timed span anyway.
 */
#ifndef GPUVET_KERNEL_ABI_H
#define GPUVET_KERNEL_ABI_H

#ifndef KERNEL_INLINE
#define KERNEL_INLINE static inline
#endif

typedef unsigned long long kernel_word;

enum {
    KERNEL_THREADS = 256, /* the most that DTK allows by default */
    KERNEL_ITEM_BYTES = 16,
    PATTERN_PAGE_WORDS = 2 * KERNEL_THREADS,
};

struct kernel_tally {
    kernel_word checked; /* words */
    kernel_word wrong;
    kernel_word first; /* the index of the first wrong word */
    kernel_word found; /* and what it held */
};

/* A bijection in which each input bit affects each output bit. */
KERNEL_INLINE kernel_word pattern_mix(kernel_word x)
{
    x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93ULL;
    x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93ULL;
    return x ^ (x >> 32);
}

/*
 * A word of the pattern is the key of its 4 KiB page plus the key of its place in the page. No two
 * pages have one key, so the pattern has no period and a misplaced page shows. Yet a word costs one
 * addition, so that it can be written and checked at the speed of memory.
 */
KERNEL_INLINE kernel_word pattern_page_key(kernel_word seed, kernel_word page)
{
    return pattern_mix(seed + page);
}

KERNEL_INLINE kernel_word pattern_place_key(kernel_word seed, kernel_word place)
{
    return pattern_mix(~seed - place);
}

#endif
