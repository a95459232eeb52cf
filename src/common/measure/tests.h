/* The tests, as a table. */
#ifndef GPUVET_MEASURE_TESTS_H
#define GPUVET_MEASURE_TESTS_H

#include "backend.h"

/* The buffers that tests share. */
enum slot { NOWHERE, DEVICE_A, DEVICE_B, PINNED_A, PINNED_B, PAGEABLE, SLOT_COUNT };

/* What limits a test, and so gives its ceiling. */
enum path { PATH_LINK, PATH_MEMORY, PATH_COUNT };

enum { MOST_FLOWS = 2 };

/* Data moving one way, on a stream of its own. */
struct flow {
    enum slot from, to;
    const char *part; /* its name in the result of a test that has several */
};

struct test {
    const char *id;
    const char *label;
    const char *counted;
    struct flow flows[MOST_FLOWS];
    enum path path;
    unsigned passes; /* how often each byte of a flow is counted */
    enum kernel kernel;
    bool by_kernel;
    bool by_host_clock;
    bool judged; /* its speed says something about the card, rather than about the host */
};

/* Departures from the usual way of measuring; zeroed, there are none. */
struct method {
    bool exact_size;     /* refused memory fails the test, rather than halving its size */
    bool write_combined; /* pinned buffers are */
    bool by_host_clock;
    bool brief; /* fewer and shorter samples, for runs of many sizes */
};

enum { TEST_COUNT = 9 };

extern const struct test tests[TEST_COUNT];

const struct test *test_find(const char *id);
unsigned test_flow_count(const struct test *test);

/* "h2d, d2h, ...". The caller frees it. */
char *test_ids(void);

#endif
