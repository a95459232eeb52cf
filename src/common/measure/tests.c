#include "measure/tests.h"

#define OVER_LINK .path = PATH_LINK, .passes = 1
#define IN_MEMORY(times) .path = PATH_MEMORY, .passes = (times), .judged = true
#define BY_KERNEL(which) .by_kernel = true, .kernel = (which)

/* clang-format off */
const struct test tests[TEST_COUNT] = {
    {"h2d", "host → device", "once",
     {{.from = PINNED_A, .to = DEVICE_A}}, OVER_LINK, .judged = true},
    {"d2h", "device → host", "once",
     {{.from = DEVICE_A, .to = PINNED_A}}, OVER_LINK, .judged = true},
    {"h2d_pageable", "pageable → device", "once",
     {{.from = PAGEABLE, .to = DEVICE_A}}, OVER_LINK, .by_host_clock = true},
    {"d2h_pageable", "device → pageable", "once",
     {{.from = DEVICE_A, .to = PAGEABLE}}, OVER_LINK, .by_host_clock = true},
    {"bidir", "both ways at once", "sum of both ways",
     {{PINNED_A, DEVICE_A, "h2d"}, {DEVICE_B, PINNED_B, "d2h"}}, OVER_LINK},
    {"d2d", "runtime's own copy", "read + write",
     {{.from = DEVICE_A, .to = DEVICE_B}}, IN_MEMORY(2)},
    {"mem_read", "memory read", "read",
     {{.from = DEVICE_A, .to = NOWHERE}}, IN_MEMORY(1), BY_KERNEL(KERNEL_READ)},
    {"mem_write", "memory write", "write",
     {{.from = NOWHERE, .to = DEVICE_B}}, IN_MEMORY(1), BY_KERNEL(KERNEL_WRITE)},
    {"mem_copy", "memory copy", "read + write",
     {{.from = DEVICE_A, .to = DEVICE_B}}, IN_MEMORY(2), BY_KERNEL(KERNEL_COPY)},
};
/* clang-format on */

const struct test *test_find(const char *id)
{
    for (size_t i = 0; i < TEST_COUNT; i++) {
        if (text_equal_any_case(tests[i].id, id))
            return &tests[i];
    }
    return NULL;
}

unsigned test_flow_count(const struct test *test)
{
    return test->flows[1].part ? 2 : 1;
}

char *test_ids(void)
{
    struct text ids = {0};
    for (size_t i = 0; i < TEST_COUNT; i++)
        text_join(&ids, ", ", tests[i].id);
    return ids.at;
}
