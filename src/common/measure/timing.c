#include "measure/timing.h"

#include "os/clock.h"

enum { ORIGIN = 0, EDGES = TIMING_SEGMENTS + 1 };

static unsigned mark_of(unsigned lane, unsigned edge)
{
    return ORIGIN + 1 + lane * EDGES + edge;
}

static enum status submit(struct rig *rig, const struct batch *batch, unsigned lane, unsigned times)
{
    const struct lane *work = &batch->lanes[lane];
    return work->by_kernel ? rig->backend->launch(rig->context, lane, &work->launch, times)
                           : rig->backend->copy(rig->context, lane, &work->copy, times);
}

/* Lanes take turns, so that none is queued far ahead of another. */
static enum status run(struct rig *rig, const struct batch *batch, unsigned segments)
{
    const struct backend *backend = rig->backend;
    TRY(backend->mark(rig->context, 0, ORIGIN));
    for (unsigned edge = 0; edge <= segments; edge++) {
        for (unsigned lane = 0; lane < batch->lane_count; lane++) {
            if (edge > 0 || batch->lead_in)
                TRY(submit(rig, batch, lane, edge > 0 ? batch->times : 1));
            TRY(backend->mark(rig->context, lane, mark_of(lane, edge)));
        }
    }
    /* Each in turn, so that a slow link is not silent for the whole batch. */
    for (unsigned edge = 1; edge <= segments; edge++) {
        for (unsigned lane = 0; lane < batch->lane_count; lane++)
            TRY(backend->wait(rig->context, mark_of(lane, edge)));
    }
    return STATUS_OK;
}

double timing_rate_within(const double *edges, unsigned segments, double from, double to)
{
    unsigned first = 0, last = segments;
    while (first < last && edges[first] < from)
        first++;
    while (last > first && edges[last] > to)
        last--;
    return edges[last] > edges[first] ? (last - first) / (edges[last] - edges[first]) : 0;
}

enum status timing_run(struct rig *rig, const struct batch *batch, struct timing *timing)
{
    unsigned segments = batch->lane_count > 1 ? TIMING_SEGMENTS : 1;
    double operations = (double)segments * batch->times + batch->lead_in;

    double start = os_clock_now();
    TRY(run(rig, batch, segments));
    *timing = (struct timing){.host_seconds = os_clock_now() - start};

    /* The figure is taken while every lane runs: from the last to start to the first to end. */
    double edges[MOST_FLOWS][EDGES], from = 0, to = 0;
    for (unsigned lane = 0; lane < batch->lane_count; lane++) {
        double *edge = edges[lane];
        for (unsigned i = 0; i <= segments; i++)
            TRY(rig->backend->elapsed(rig->context, ORIGIN, mark_of(lane, i), &edge[i]));
        from = lane ? GREATER(from, edge[0]) : edge[0];
        to = lane ? LESSER(to, edge[segments]) : edge[segments];
        timing->device_seconds = GREATER(timing->device_seconds, edge[segments]);
    }

    bool overlapped = true;
    for (unsigned lane = 0; lane < batch->lane_count; lane++) {
        timing->by_host[lane] = operations / timing->host_seconds;
        timing->by_device[lane] =
            batch->times * timing_rate_within(edges[lane], segments, from, to);
        overlapped = overlapped && timing->by_device[lane] > 0;
    }
    /* A device that runs the lanes one after another gets the average over the whole batch. */
    for (unsigned lane = 0; !overlapped && lane < batch->lane_count; lane++)
        timing->by_device[lane] =
            timing->device_seconds > 0 ? operations / timing->device_seconds : 0;
    return STATUS_OK;
}
