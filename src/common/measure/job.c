#include "measure/job.h"

#include "base/language.h"
#include "base/quantity.h"
#include "kernel/abi.h"
#include "measure/trace.h"
#include "os/clock.h"

#include <stdlib.h>

static const size_t least_checked_each = 64 * MIB;

static size_t asked_size(const struct job_order *order)
{
    return order->test->fixed_size ? 0 : order->bytes;
}

static size_t wanted_size(const struct job_order *order)
{
    size_t bytes = order->test->bytes;
    for (unsigned i = 0; i < order->gpu_count; i++)
        bytes = LESSER(bytes, gpu_default_size(order->gpus[i], order->test));
    return asked_size(order) ? asked_size(order) : bytes;
}

/* A kernel must end within half a second, on the slowest memory or over one lane of PCIe 1.0. */
static size_t size_within_watchdog(const struct job_order *order, size_t bytes)
{
    const struct test *test = order->test;
    size_t most = test->by_kernel && test->limit == LIMIT_LINK ? 32 * MIB : GIB;
    for (unsigned i = 0; i < order->gpu_count; i++) {
        if (order->gpus[i]->has_watchdog && order->gpus[i]->has_kernels)
            bytes = LESSER(bytes, most);
    }
    return bytes;
}

static size_t usable_size(const struct test *test, size_t bytes)
{
    return test->workload->usable_size ? test->workload->usable_size(bytes) : bytes;
}

static enum status reserve(const struct job_order *order, size_t *bytes, struct result *result)
{
    const struct test *test = order->test;
    size_t wanted = *bytes = size_within_watchdog(order, wanted_size(order));
    if (wanted < asked_size(order))
        str_list_add(&result->notes, SAVED("kept to %s, for the display's watchdog"),
                     format_bytes(wanted).at);
    if (usable_size(test, wanted) == 0)
        return call_fail(STATUS_UNSUPPORTED, SAVED("kernels need at least %d bytes"),
                         KERNEL_ITEM_BYTES);
    for (unsigned i = 0; i < order->gpu_count; i++)
        TRY(gpu_reserve(order->gpus[i], test, order->node, bytes));
    if (*bytes < wanted)
        str_list_add(&result->notes, SAVED("%s could not be allocated, so %s was used"),
                     format_bytes(wanted).at, format_bytes(*bytes).at);
    *bytes = usable_size(test, *bytes);
    return STATUS_OK;
}

static enum status connect_pair(const struct job_order *order, struct result *result)
{
    struct gpu *from = order->gpus[0], *to = order->gpus[1];
    TRY(gpu_connect(from, to));
    bool direct = from->reaches_peer && (test_flow_count(order->test) == 1 || to->reaches_peer);
    result->route = direct ? ROUTE_DIRECT : ROUTE_STAGED;
    if (direct && from->backend->fabric)
        result->fabric = from->backend->fabric(from->ordinal, to->ordinal);
    return STATUS_OK;
}

static struct task lay_out_task(const struct job_order *order, unsigned index, size_t bytes)
{
    const struct test *test = order->test;
    bool one_card = test->scope == SCOPE_CARD || test->scope == SCOPE_NUMA;
    struct gpu *gpu = order->gpus[one_card ? 0 : index];
    return (struct task){.test = test,
                         .flow = &test->flows[test->scope == SCOPE_ALL ? 0 : index],
                         .gpu = gpu,
                         .target = test->scope == SCOPE_PAIR ? order->gpus[1 - index] : gpu,
                         .ranks = order->gpus,
                         .rank_count = order->gpu_count,
                         .stream = one_card ? index : 0,
                         .bytes = bytes,
                         .budget = order->budget,
                         .matrix_size = order->matrix_size,
                         .seed = gpu_seed(gpu)};
}

/* The host's memory is scarce, and slow to check. Only flows that must overlap need more of it. */
static unsigned spares_wanted(const struct job *job, const struct buffer *destination)
{
    if (!job->has_spares || destination->kind == MEMORY_PAGEABLE ||
        destination->kind == MEMORY_REGISTERED)
        return 0;
    return destination->kind == MEMORY_DEVICE || job->task_count > 1 ? MOST_SPARES : 0;
}

static enum status add_destinations(const struct job *job, struct task *task)
{
    if (task->flow->to == NOWHERE)
        return STATUS_OK;
    const struct buffer *buffer = &task->target->slots[task->flow->to];
    unsigned spares = spares_wanted(job, buffer);
    task->destinations[task->destination_count++] = buffer;
    for (unsigned i = 0; i < spares; i++) {
        TRY(gpu_reserve_spare(task->target, task->flow->to, i, task->bytes, &buffer));
        if (!buffer)
            break;
        task->destinations[task->destination_count++] = buffer;
    }
    return STATUS_OK;
}

enum status job_prepare(struct job *job, const struct job_order *order, struct result *result)
{
    const struct test *test = order->test;
    size_t bytes = asked_size(order);
    double start = os_clock_now();
    job->test = test;
    if (test->scope == SCOPE_PAIR)
        TRY(connect_pair(order, result));
    if (order->peer)
        TRY(gpu_connect(order->gpus[0], order->peer));
    if (test->bytes)
        TRY(reserve(order, &bytes, result));
    result->size_bytes = (int64_t)bytes;

    job->checks_each = test_is_transfer(test) && bytes >= least_checked_each;
    job->has_spares = job->checks_each && order->pace != PACE_QUICK;
    job->task_count = test->scope == SCOPE_ALL ? order->gpu_count : test_flow_count(test);
    for (unsigned i = 0; i < job->task_count; i++) {
        job->tasks[i] = lay_out_task(order, i, bytes);
        if (order->peer)
            job->tasks[i].target = order->peer;
        TRY(add_destinations(job, &job->tasks[i]));
        TRY(test->workload->prepare(&job->tasks[i]));
    }
    result->size_bytes = (int64_t)job->tasks[0].bytes;
    trace_host(order->gpus[0]->id.at, SAVED("prepare"), start);
    return STATUS_OK;
}

enum status job_release(struct job *job)
{
    EACH_TASK (task, job) {
        if (!task->state)
            continue;
        call_locate(task->gpu->id.at);
        TRY(job->test->workload->release(task));
        free(task->state);
        task->state = NULL;
    }
    return STATUS_OK;
}
