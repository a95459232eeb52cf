#include "measure/measure.h"

#include "base/units.h"
#include "kernel/abi.h"
#include "measure/data.h"
#include "measure/stats.h"
#include "measure/timing.h"
#include "os/clock.h"
#include "vendor/call.h"

#include <math.h>

/* Times are in seconds. docs/method.md gives the reasons. */
static const double first_warm_up = 0.15, longest_warm_up = 1;
static const double still_rising = 1.02;
static const double longest_lead_in = 0.02;
static const double search_budget = 0.3;
static const double slow_sample_budget = 3;
static const double stable = 0.002;
static const double clock_tolerance = 0.1;

static const struct pace {
    double later_warm_up, sample_length, sample_budget;
} usual_pace = {0.01, 0.01, 0.2}, brief_pace = {0, 0.002, 0};

enum { FEWEST_SAMPLES = 3, USUAL_SAMPLES = 5, MOST_SAMPLES = 31, MOST_TIMES = 20000 };

struct trial {
    struct rig *rig;
    const struct test *test;
    const struct pace *pace;
    bool by_host_clock;
    size_t bytes;
    uint64_t seeds[MOST_FLOWS];
    struct batch batch;
    struct timing samples[MOST_SAMPLES];
    size_t sample_count;
};

static const struct buffer *buffer_at(const struct trial *trial, enum slot slot)
{
    return slot == NOWHERE ? NULL : &trial->rig->slots[slot];
}

static enum status prepare(struct trial *trial)
{
    struct rig *rig = trial->rig;
    const struct test *test = trial->test;
    trial->batch = (struct batch){.lane_count = test_flow_count(test), .times = 1};

    for (unsigned i = 0; i < trial->batch.lane_count; i++) {
        const struct buffer *from = buffer_at(trial, test->flows[i].from);
        const struct buffer *to = buffer_at(trial, test->flows[i].to);
        struct lane *lane = &trial->batch.lanes[i];
        trial->seeds[i] = rig_seed(rig);
        lane->by_kernel = test->by_kernel;
        lane->copy = (struct copy){.to = to, .from = from, .bytes = trial->bytes};
        lane->launch = (struct launch){.kernel = test->kernel,
                                       .to = test->flows[i].to == NOWHERE ? &rig->answers : to,
                                       .from = from,
                                       .bytes = trial->bytes,
                                       .seed = trial->seeds[i]};
        rig_shape(rig, &lane->launch, rig->backend->shapes[test->kernel][0]);
        if (test->flows[i].from != NOWHERE)
            TRY(data_fill(rig, from, trial->bytes, trial->seeds[i]));
    }
    return STATUS_OK;
}

/* Runs until the rate stops rising, and meanwhile sizes the batch to a sample's length. */
static enum status warm_up(struct trial *trial)
{
    struct batch *batch = &trial->batch;
    bool *warm = &trial->rig->warm[trial->test->path];
    double least = *warm ? trial->pace->later_warm_up : first_warm_up;
    double start = os_clock_now(), earlier_rate = 0;
    for (;;) {
        struct timing timing;
        TRY(timing_run(trial->rig, batch, &timing));
        double times = ceil(batch->times * trial->pace->sample_length / timing.host_seconds);
        batch->times = (unsigned)LESSER(times, MOST_TIMES);

        double rate = timing.by_host[0], spent = os_clock_now() - start;
        if (spent >= longest_warm_up || (spent >= least && rate < earlier_rate * still_rising)) {
            batch->lead_in = !trial->by_host_clock && 1 / rate < longest_lead_in;
            *warm = true;
            return STATUS_OK;
        }
        earlier_rate = rate;
    }
}

static enum status choose_shape(struct trial *trial)
{
    const struct shape *shapes = trial->rig->backend->shapes[trial->test->kernel];
    struct launch *launch = &trial->batch.lanes[0].launch;
    struct shape best = shapes[0];
    double best_rate = 0, start = os_clock_now();

    for (const struct shape *shape = shapes; shapes[1].depth && shape->depth; shape++) {
        struct timing timing;
        rig_shape(trial->rig, launch, *shape);
        TRY(timing_run(trial->rig, &trial->batch, &timing));
        if (timing.by_device[0] > best_rate) {
            best_rate = timing.by_device[0];
            best = *shape;
        }
        if (os_clock_now() - start > search_budget)
            break;
    }
    rig_shape(trial->rig, launch, best);
    return STATUS_OK;
}

/* Whatever was there before must not be able to pass for the sample's own work. */
static enum status poison(struct trial *trial, unsigned flow)
{
    const struct buffer *to = buffer_at(trial, trial->test->flows[flow].to);
    return to ? data_fill(trial->rig, to, trial->bytes, rig_seed(trial->rig))
              : data_clear_answers(trial->rig, &trial->batch.lanes[flow].launch);
}

static enum status verify(struct trial *trial, unsigned flow)
{
    const struct buffer *to = buffer_at(trial, trial->test->flows[flow].to);
    return to ? data_verify(trial->rig, to, trial->bytes, trial->seeds[flow])
              : data_verify_sum(trial->rig, &trial->batch.lanes[flow].launch);
}

static enum status take_sample(struct trial *trial)
{
    for (unsigned flow = 0; flow < trial->batch.lane_count; flow++)
        TRY(poison(trial, flow));
    TRY(timing_run(trial->rig, &trial->batch, &trial->samples[trial->sample_count]));
    for (unsigned flow = 0; flow < trial->batch.lane_count; flow++)
        TRY(verify(trial, flow));
    trial->sample_count++;
    return STATUS_OK;
}

enum { ALL_FLOWS = MOST_FLOWS };

/* Each sample's GB/s, for one flow or for all. Gives their median. */
static double figures(const struct trial *trial, bool by_host, unsigned flow, double *values)
{
    double gigabytes = (double)trial->bytes * trial->test->passes / 1e9;
    for (size_t i = 0; i < trial->sample_count; i++) {
        const double *rates = by_host ? trial->samples[i].by_host : trial->samples[i].by_device;
        values[i] = gigabytes * (flow == ALL_FLOWS ? rates[0] + rates[1] : rates[flow]);
    }
    return stats_median(values, trial->sample_count);
}

static bool has_enough(const struct trial *trial, double spent)
{
    double values[MOST_SAMPLES];
    size_t count = trial->sample_count;
    if (count < FEWEST_SAMPLES)
        return spent > slow_sample_budget;
    figures(trial, trial->by_host_clock, ALL_FLOWS, values);
    return count == MOST_SAMPLES || spent > trial->pace->sample_budget ||
           (count >= USUAL_SAMPLES && stats_uncertainty(values, count) < stable);
}

static enum status load(struct trial *trial)
{
    TRY(warm_up(trial));
    if (trial->test->by_kernel)
        TRY(choose_shape(trial));
    double start = os_clock_now();
    do
        TRY(take_sample(trial));
    while (!has_enough(trial, os_clock_now() - start));
    return STATUS_OK;
}

/* How much time the device's clock counted for each second of the host's. */
static double clock_ratio(const struct trial *trial)
{
    double ratios[MOST_SAMPLES];
    for (size_t i = 0; i < trial->sample_count; i++)
        ratios[i] = trial->samples[i].device_seconds / trial->samples[i].host_seconds;
    return stats_median(ratios, trial->sample_count);
}

static void summarize(const struct trial *trial, struct result *result)
{
    const struct test *test = trial->test;
    double values[MOST_SAMPLES], ratio = clock_ratio(trial);
    bool by_host = trial->by_host_clock || !(fabs(ratio - 1) <= clock_tolerance);
    if (by_host && !trial->by_host_clock)
        text_list_add(&result->notes,
                      "timed by the host, as the device's clock counted %.0f%% of "
                      "the host's time",
                      100 * ratio);

    result->status = RESULT_OK;
    result->unit = text_copy("GB/s");
    result->counted = text_copy(test->counted);
    result->clock = text_copy(by_host ? "host" : "device");
    result->host_value = figures(trial, true, ALL_FLOWS, values);
    result->value = figures(trial, by_host, ALL_FLOWS, values);
    for (size_t i = 0; i < trial->sample_count; i++)
        *LIST_ADD(result->samples) = values[i];
    for (unsigned flow = 0; flow < MOST_FLOWS && test->flows[flow].part; flow++) {
        struct part part = {text_copy(test->flows[flow].part),
                            figures(trial, by_host, flow, values)};
        *LIST_ADD(result->parts) = part;
    }

    result->verified = true;
    result->verified_bytes = (int64_t)(trial->bytes * trial->sample_count * test_flow_count(test));
    result->in_cache = test->path == PATH_MEMORY && trial->bytes <= 2 * trial->rig->cache_bytes;
    if (result->in_cache)
        text_list_add(&result->notes, "%s fits in cache, wholly or in part",
                      units_bytes(trial->bytes).at);
    if (test->by_kernel) {
        const struct launch *launch = &trial->batch.lanes[0].launch;
        result->shape = text_format("%u blocks, depth %u", launch->blocks, launch->depth);
    }
}

enum status measure_test(struct rig *rig, const struct test *test, size_t bytes,
                         struct result *result)
{
    size_t wanted = bytes ? bytes : rig_default_size(rig, test);
    struct trial trial = {.rig = rig,
                          .test = test,
                          .pace = rig->method.brief ? &brief_pace : &usual_pace,
                          .by_host_clock = test->by_host_clock || rig->method.by_host_clock,
                          .bytes = wanted};
    if (test->by_kernel && wanted < KERNEL_ITEM_BYTES)
        return call_fail(STATUS_UNSUPPORTED, "kernels need at least %d bytes", KERNEL_ITEM_BYTES);

    TRY(rig_reserve(rig, test, &trial.bytes));
    if (trial.bytes < wanted)
        text_list_add(&result->notes, "%s could not be allocated, so %s was used",
                      units_bytes(wanted).at, units_bytes(trial.bytes).at);
    if (test->by_kernel)
        trial.bytes -= trial.bytes % KERNEL_ITEM_BYTES;
    result->size_bytes = (int64_t)trial.bytes;
    TRY(prepare(&trial));

    rig->on_load(test->path);
    TRY(load(&trial));
    rig->on_load(PATH_COUNT);
    summarize(&trial, result);
    return STATUS_OK;
}
