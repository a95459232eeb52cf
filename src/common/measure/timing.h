/* The one timing loop: a batch of work, timed by the device's clock and by the host's. */
#ifndef GPUVET_MEASURE_TIMING_H
#define GPUVET_MEASURE_TIMING_H

#include "measure/rig.h"

/* The operation that one stream repeats. */
struct lane {
    bool by_kernel;
    struct copy copy;
    struct launch launch;
};

struct batch {
    struct lane lanes[MOST_FLOWS];
    unsigned lane_count;
    unsigned times; /* operations in each timed segment */
    /* An untimed operation goes first, so that the timed ones are queued before their turn. */
    bool lead_in;
};

struct timing {
    /* Operations a second, for each lane. The device's are 0 if its clock stood still. */
    double by_device[MOST_FLOWS];
    double by_host[MOST_FLOWS];
    double device_seconds, host_seconds; /* the whole batch */
};

enum status timing_run(struct rig *rig, const struct batch *batch, struct timing *timing);

/* Lanes that run together are cut into segments, to find where they overlap. */
enum { TIMING_SEGMENTS = 4 };

/*
 * Segments a second for a lane whose segments start and end at `edges`, counting only those that
 * lie between `from` and `to`. 0 if there is none.
 */
double timing_rate_within(const double *edges, unsigned segments, double from, double to);

#endif
