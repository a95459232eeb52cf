/* A test laid out on open devices: its buffers reserved, and a task for each stream. */
#ifndef GPUVET_MEASURE_JOB_H
#define GPUVET_MEASURE_JOB_H

#include "workloads/workload.h"

enum { MOST_TASKS = MOST_CARDS_AT_ONCE };

/* What the parent asks for. */
struct job_order {
    const struct test *test;
    struct gpu *gpus[MOST_TASKS]; /* as many as the test's scope takes */
    unsigned gpu_count;
    size_t bytes;  /* 0: the test's default */
    size_t budget; /* these two as struct task has them */
    unsigned matrix_size;
    enum pace pace;
    size_t least_samples; /* more than a steady figure needs, or 0 */
    struct numa_node node;
    struct gpu *peer; /* for a test of one card, takes the host's part; or NULL */

    /* Told the test's limit as the devices start to work, and LIMIT_COUNT as they stop. */
    void (*on_working)(enum limit limit);
};

/* A device's tasks take its streams in order, from 0. */
struct job {
    const struct test *test;
    struct task tasks[MOST_TASKS];
    unsigned task_count;
    /* Its transfers last long enough to be timed a few at a time, each to a buffer of its own. */
    bool checks_each;
    bool has_spares; /* else a batch is one such transfer */
};

#define EACH_TASK(task, job) \
    for (struct task *task = (job)->tasks; task < (job)->tasks + (job)->task_count; task++)

/* Fills in a zeroed job. Says in `result` what size it came to, and for a pair by which route. */
enum status job_prepare(struct job *job, const struct job_order *order, struct result *result);

/* Gives back what its tasks took for themselves, even if job_prepare failed. */
enum status job_release(struct job *job);

#endif
