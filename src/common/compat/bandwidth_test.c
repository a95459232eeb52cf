/* bandwidthTest, as the CUDA 12.8 samples and the demo suite print it. */
#include "compat/compat.h"

#include "compat/bandwidth_sizes.h"
#include "compat/drop_in.h"
#include "render/stream.h"

#include <stdlib.h>

static const char trailer[] = "\nNOTE: The CUDA Samples are not meant for performance "
                              "measurements. Results may vary when GPU Boost is enabled.\n";

static const struct {
    const char *heading, *csv_name;
    const char *tests[2]; /* pinned, pageable */
} directions[DIRECTION_COUNT] = {
    [HOST_TO_DEVICE] = {"Host to Device", "H2D", {"h2d", "h2d_pageable"}},
    [DEVICE_TO_HOST] = {"Device to Host", "D2H", {"d2h", "d2h_pageable"}},
    [DEVICE_TO_DEVICE] = {"Device to Device", "D2D", {"d2d", "d2d"}},
};

/* The demo suite's "MB" is 1,024,000 bytes in a rate, and yet 2^20 in the time that it derives. */
static const struct dialect {
    const char *unit;
    double bytes_in_rate, bytes_in_time;
} samples = {"GB/s", 1e9, 1e9}, demo_suite = {"MB/s", 1024000, 1048576};

struct job {
    struct drop_in drop_in;
    struct bandwidth_options options;
    bool pageable;
    int first, count; /* the chosen devices */
    size_list sizes;
};

static bool choose_memory(struct job *job)
{
    const char *memory = job->options.memory;
    job->pageable = str_equal(memory, "pageable");
    if (!memory || job->pageable || str_equal(memory, "pinned"))
        return true;
    return bandwidth_refuse(&job->drop_in.out,
                            "Invalid memory mode - valid modes are pageable or pinned", true);
}

static bool choose_devices(struct job *job)
{
    struct drop_in *drop_in = &job->drop_in;
    const char *choice = job->options.device;
    if (drop_in_counted_none(drop_in)) {
        strbuf_add(&drop_in->out, "!!!!!No devices found!!!!!\n");
        return false;
    }
    if (drop_in->device_count == 0) {
        strbuf_add(&drop_in->out, "%s", choice ? "" : "Running on...\n\n");
        drop_in_put_error(drop_in, choice ? "cudaGetDeviceCount" : "cudaGetDeviceProperties",
                          &drop_in->runtime->fault);
        return false;
    }
    if (str_equal(choice, "all")) {
        strbuf_add(&drop_in->out,
                   "\n!!!!!Cumulative Bandwidth to be computed from all the devices !!!!!!\n\n");
        job->count = drop_in->device_count;
        return true;
    }

    int64_t index = choice ? bandwidth_number("device", choice) : 0;
    if (index < 0 || index >= drop_in->device_count) {
        strbuf_add(&drop_in->out, "\n!!!!!Invalid GPU number %lld given !!!!!\n", (long long)index);
        stream_complain("there is no device %lld; choose from 0 to %d, or all", (long long)index,
                        drop_in->device_count - 1);
        return false;
    }
    job->first = (int)index;
    job->count = 1;
    return true;
}

static bool list_devices(struct job *job)
{
    struct drop_in *drop_in = &job->drop_in;
    strbuf_add(&drop_in->out, "Running on...\n\n");
    for (int i = job->first; i < job->first + job->count; i++) {
        const struct device *device = &drop_in->devices[i];
        if (device->faults.count)
            drop_in_put_error(drop_in, "cudaGetDeviceProperties", &device->faults.at[0]);
        if (device->faults.count || !device->name)
            return false;
        strbuf_add(&drop_in->out, " Device %d: ", i);
        drop_in_put_name(drop_in, device);
        strbuf_add(&drop_in->out, "\n");
    }
    return true;
}

/* Each direction goes from its largest size down, so that its buffers are allocated once. */
static bool measure(struct job *job)
{
    step_list steps = {0};
    for (size_t way = 0; way < DIRECTION_COUNT; way++) {
        const struct test *test = test_find(directions[way].tests[job->pageable]);
        for (size_t i = job->sizes.count; job->options.directions[way] && i-- > 0;)
            *LIST_ADD(steps) = (struct step){
                test, job->sizes.at[i], .pace = job->sizes.count > 1 ? PACE_BRIEF : PACE_USUAL};
    }
    bool sound = true;
    for (int i = job->first; sound && i < job->first + job->count; i++) {
        run_steps(job->drop_in.run, &job->drop_in.devices[i], &steps);
        sound = !device_has_failed(&job->drop_in.devices[i]);
    }
    free(steps.at);
    return sound;
}

/* GB/s summed over the devices, or 0 unless each has the figure. */
static double total_rate(const struct job *job, size_t section, size_t size_index)
{
    size_t step = (section + 1) * job->sizes.count - 1 - size_index;
    double total = 0;
    for (int i = job->first; i < job->first + job->count; i++) {
        const struct device *device = &job->drop_in.devices[i];
        if (step >= device->results.count || device->results.at[step].status != RESULT_OK)
            return 0;
        total += device->results.at[step].value;
    }
    return total;
}

static void put_heading(struct job *job, enum direction way, const struct dialect *dialect)
{
    strbuf_add(&job->drop_in.out,
               " %s Bandwidth, %d Device(s)\n %s Memory Transfers\n%s"
               "   Transfer Size (Bytes)\tBandwidth(%s)\n",
               directions[way].heading, job->count, job->pageable ? "PAGEABLE" : "PINNED",
               job->options.write_combined ? " Write-Combined Memory Writes are Enabled" : "",
               dialect->unit);
}

static const char *csv_suffix(const struct job *job, enum direction way)
{
    if (way == DEVICE_TO_DEVICE)
        return "";
    if (job->pageable)
        return "-Paged";
    return job->options.write_combined ? "-Pinned-WriteCombined" : "-Pinned";
}

/* A section is printed whole or not at all. */
static bool put_section(struct job *job, enum direction way, size_t section)
{
    const struct dialect *dialect = job->drop_in.demo_suite ? &demo_suite : &samples;
    struct strbuf *out = &job->drop_in.out;
    bool csv = job->options.csv;
    for (size_t i = 0; i < job->sizes.count; i++) {
        if (total_rate(job, section, i) == 0)
            return false;
    }

    if (str_equal(job->options.mode, "shmoo")) {
        for (size_t dot = 0; dot < job->sizes.count * (size_t)job->count; dot++)
            strbuf_add(out, ".");
        strbuf_add(out, "\n");
    }
    if (!csv)
        put_heading(job, way, dialect);
    for (size_t i = 0; i < job->sizes.count; i++) {
        size_t size = job->sizes.at[i];
        double rate = total_rate(job, section, i) * 1e9 / dialect->bytes_in_rate;
        if (csv)
            strbuf_add(out,
                       "bandwidthTest-%s%s, Bandwidth = %.1f %s, Time = %.5f s, Size = %zu bytes, "
                       "NumDevsUsed = %d\n",
                       directions[way].csv_name, csv_suffix(job, way), rate, dialect->unit,
                       (double)size / (rate * dialect->bytes_in_time), size, job->count);
        else
            strbuf_add(out, "   %zu\t\t\t%s%.1f\n", size, size < 10000 ? "\t" : "", rate);
    }
    strbuf_add(out, "%s", csv ? "" : "\n");
    return true;
}

static bool run(struct job *job)
{
    struct drop_in *drop_in = &job->drop_in;
    if (!choose_memory(job))
        return false;
    /* Scripts infer the topology from the figures, so the caller's binding must stand. */
    drop_in->plan.unobserved = drop_in->plan.keep_cpus = drop_in->plan.skip_kernels =
        drop_in->plan.fail_fast = true;
    drop_in->plan.method = (struct method){.exact_size = true,
                                           .write_combined = job->options.write_combined,
                                           .by_host_clock = job->options.cpu_timing};
    drop_in_begin(drop_in);
    if (!choose_devices(job) || !list_devices(job) ||
        !bandwidth_sizes(&job->options, drop_in->demo_suite, &job->sizes, &drop_in->out))
        return false;

    bool sound = measure(job);
    size_t section = 0;
    for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
        if (job->options.directions[way] && !put_section(job, way, section++))
            return false;
    }
    return sound;
}

int compat_bandwidth_test(const char *program, const char *name, char *const *arguments)
{
    struct job job = {0};
    (void)name;
    strbuf_add(&job.drop_in.out, "[CUDA Bandwidth Test] - Starting...\n");
    bool passed = drop_in_configure(&job.drop_in, program);
    bandwidth_parse(&job.options, arguments);
    if (passed && job.options.help)
        strbuf_add(&job.drop_in.out, "%s", bandwidth_help);
    else if (passed)
        passed = run(&job);
    free(job.sizes.at);
    return drop_in_end(&job.drop_in, passed, trailer);
}
