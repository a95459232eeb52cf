/* A plan in, a judged report out. Every command is a face on this. */
#ifndef GPUVET_RUN_RUN_H
#define GPUVET_RUN_RUN_H

#include "judge/judge.h"

struct plan {
    bool query;         /* describe only; create no context */
    text_list backends; /* none: every GPU backend */
    bool cpu_fallback;
    bool tests[TEST_COUNT];
    size_t bytes; /* 0: each test's default */
    double timeout;
    const char *root; /* as inspect/inspect.h takes it */
    const char *label;
    struct criteria criteria;

    /* Optional. Told what is about to be done, and to which device or backend. */
    void (*progress)(const char *subject, const char *activity);
};

/*
 * Fills in a zeroed report. Whatever goes wrong with the machine is in the report, and NULL is
 * returned. Only if the plan names a device that does not exist is there a complaint, which the
 * caller frees.
 */
char *run_plan(const struct plan *plan, struct report *report);

#endif
