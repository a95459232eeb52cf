#include "measure/soak.h"

#include "kernel/pattern.h"
#include "measure/data.h"
#include "os/clock.h"
#include "os/host.h"
#include "vendor/call.h"

/* The driver and a desktop need some room. */
static const double device_share = 0.95, host_share = 0.25;
static const size_t largest_buffer = GIB, least_halved_buffer = MIB;

enum { FEWEST_BUFFERS = 4, START = 0, END = 1 };

struct pass {
    uint64_t seed; /* 0 while none is under way */
    double queued;
    double bytes, seconds; /* of those that have ended */
};

static enum status allocate_buffers(struct rig *rig, size_t limit)
{
    size_t spare;
    TRY(rig_trim(rig, true));
    TRY(rig->backend->free_bytes(rig->context, &spare));
    if (rig->shares_host_memory)
        spare = (size_t)LESSER(spare, os_memory_available());
    size_t total = (size_t)((double)spare * (rig->shares_host_memory ? host_share : device_share));
    total =
        GREATER(limit ? LESSER(total, limit) : total, FEWEST_BUFFERS * (size_t)PATTERN_PAGE_BYTES);

    size_t each = total / GREATER(total / largest_buffer + 1, FEWEST_BUFFERS);
    for (;; each /= 2) {
        enum status status = STATUS_OK;
        each -= each % PATTERN_PAGE_BYTES;
        while (status == STATUS_OK && (rig->soaked.count + 1) * each <= total)
            status = rig_add_soaked(rig, each);
        /* Free memory may be in pieces, or taken meanwhile; what could be had is tested. */
        if (status == STATUS_NO_MEMORY && rig->soaked.count >= FEWEST_BUFFERS)
            return STATUS_OK;
        if (status != STATUS_NO_MEMORY || each / 2 < least_halved_buffer)
            return status;
        TRY(rig_trim(rig, true));
    }
}

/* Touches every page, so that the first pass does not pay for that. */
static enum status prepare(struct rig *rig, size_t limit)
{
    if (rig->soaked.count)
        return STATUS_OK;
    TRY(allocate_buffers(rig, limit));
    LIST_EACH (const struct buffer, buffer, rig->soaked)
        TRY(data_fill(rig, buffer, buffer->bytes, rig_seed(rig)));
    return STATUS_OK;
}

static enum status start_pass(struct rig *rig, struct pass *pass)
{
    const struct backend *backend = rig->backend;
    const struct buffer *buffers = rig->soaked.at;
    size_t bytes = buffers[0].bytes;
    pass->seed = rig_seed(rig);
    TRY(data_fill(rig, &buffers[0], bytes, pass->seed));

    pass->queued = os_clock_now();
    TRY(backend->mark(rig->context, 0, START));
    for (const struct buffer *to = buffers + 1; to < buffers + rig->soaked.count; to++) {
        struct launch launch =
            rig_first_shape(rig, (struct launch){KERNEL_COPY, to, to - 1, .bytes = bytes});
        TRY(rig->has_kernels
                ? backend->launch(rig->context, 0, &launch, 1)
                : backend->copy(rig->context, 0, &(struct copy){to, to - 1, bytes}, 1));
    }
    return backend->mark(rig->context, 0, END);
}

/* The first buffer that is wrong is where the fault lies; the others only inherited it. */
static enum status locate_error(struct rig *rig, uint64_t seed, struct fault *fault)
{
    LIST_EACH (const struct buffer, buffer, rig->soaked) {
        enum status status = data_verify(rig, buffer, buffer->bytes, seed);
        if (status == STATUS_CORRUPT)
            text_replace(&fault->message,
                         text_format("in buffer %d of %d, %s", (int)(buffer - rig->soaked.at) + 1,
                                     (int)rig->soaked.count, call_fault()->message));
        if (status != STATUS_OK)
            return status == STATUS_CORRUPT ? STATUS_OK : status;
    }
    return STATUS_OK;
}

static enum status end_pass(struct rig *rig, struct pass *pass, struct result *result)
{
    const struct buffer *last = &rig->soaked.at[rig->soaked.count - 1];
    uint64_t seed = pass->seed;
    double seconds;
    pass->seed = 0;
    call_locate(rig->id.at);
    TRY(rig->backend->wait(rig->context, END));
    double waited = os_clock_now() - pass->queued;
    TRY(rig->backend->elapsed(rig->context, START, END, &seconds));
    pass->seconds += seconds > 0 ? LESSER(seconds, waited) : waited;
    pass->bytes += 2.0 * (double)last->bytes * (double)(rig->soaked.count - 1);
    result->value = pass->bytes / pass->seconds / 1e9;
    result->size_bytes = (int64_t)(last->bytes * rig->soaked.count);

    enum status status = data_verify(rig, last, last->bytes, seed);
    if (status == STATUS_OK)
        result->verified_bytes += result->size_bytes;
    if (status != STATUS_CORRUPT)
        return status;
    if (result->errors++ > 0)
        return STATUS_OK;
    result->fault =
        (struct fault){.kind = STATUS_CORRUPT, .message = text_copy(call_fault()->message)};
    return locate_error(rig, seed, &result->fault);
}

enum status soak_for(const struct assignment *assignment, double seconds, struct result *results)
{
    struct rig *const *rigs = assignment->rigs;
    struct pass passes[MOST_LANES] = {{0}};
    for (unsigned i = 0; i < assignment->rig_count; i++)
        TRY(prepare(rigs[i], assignment->bytes));

    /* A card gets its next pass as soon as its last is checked, while the others work on. */
    double start = os_clock_now();
    rigs[0]->on_load(PATH_MEMORY);
    for (bool more = true; more;) {
        more = !passes[0].seed || os_clock_now() - start < seconds;
        for (unsigned i = 0; i < assignment->rig_count; i++) {
            if (passes[i].seed)
                TRY(end_pass(rigs[i], &passes[i], &results[i]));
            if (more)
                TRY(start_pass(rigs[i], &passes[i]));
            results[i].seconds = os_clock_now() - start;
        }
    }
    return STATUS_OK;
}
