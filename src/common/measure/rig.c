#include "measure/rig.h"

#include "base/units.h"
#include "kernel/abi.h"
#include "os/host.h"
#include "vendor/call.h"

static const size_t default_bytes[PATH_COUNT] = {[PATH_LINK] = 256 * MIB, [PATH_MEMORY] = GIB};
static const size_t least_halved_bytes = MIB;
static const size_t least_free_bytes = 16 * MIB;
static const size_t least_staging_bytes = 8 * MIB;

enum {
    MOST_HOST_THREADS = 8,
    UNITS_IF_UNKNOWN = 64,
    MOST_BLOCKS = 1 << 23, /* HIP refuses a grid of 2^32 threads */
};

static const enum memory_kind slot_kinds[SLOT_COUNT] = {
    [DEVICE_A] = MEMORY_DEVICE, [DEVICE_B] = MEMORY_DEVICE,   [PINNED_A] = MEMORY_PINNED,
    [PINNED_B] = MEMORY_PINNED, [PAGEABLE] = MEMORY_PAGEABLE,
};

static enum status allocate(struct rig *rig, struct buffer *buffer, enum memory_kind kind,
                            size_t bytes)
{
    bool combined = kind == MEMORY_PINNED && rig->method.write_combined;
    struct buffer fresh = {.kind = combined ? MEMORY_WRITE_COMBINED : kind, .bytes = bytes};
    if (kind != MEMORY_PAGEABLE) {
        TRY(rig->backend->allocate(rig->context, &fresh));
    } else {
        fresh.host = os_memory_map(bytes);
        if (!fresh.host)
            return call_fail(STATUS_NO_MEMORY, "the host is out of memory");
    }
    *buffer = fresh;
    return STATUS_OK;
}

static enum status release(struct rig *rig, struct buffer *buffer)
{
    if (buffer->bytes && buffer->kind == MEMORY_PAGEABLE)
        os_memory_unmap(buffer->host, buffer->bytes);
    else if (buffer->bytes)
        TRY(rig->backend->release(rig->context, buffer));
    *buffer = (struct buffer){0};
    return STATUS_OK;
}

static enum status release_slots(struct rig *rig)
{
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        TRY(release(rig, &rig->slots[slot]));
    return STATUS_OK;
}

static size_t most_answer_bytes(const struct rig *rig)
{
    static const enum kernel answering[] = {KERNEL_READ, KERNEL_CHECK};
    size_t most = 0;
    for (size_t i = 0; i < COUNT_OF(answering); i++) {
        for (const struct shape *shape = rig->backend->shapes[answering[i]]; shape->depth;
             shape++) {
            struct launch launch = {.kernel = answering[i],
                                    .blocks = rig->units * shape->blocks_per_unit};
            most = GREATER(most, rig_answer_bytes(&launch));
        }
    }
    return most;
}

enum status rig_open(struct rig *rig, const struct backend *backend, int ordinal,
                     const json_t *properties)
{
    int64_t units = property_number(properties, PROP_COMPUTE_UNITS);
    rig->backend = backend;
    rig->units = units ? (unsigned)units : UNITS_IF_UNKNOWN;
    rig->cache_bytes =
        (size_t)GREATER(property_number(properties, PROP_L2), property_number(properties, PROP_L3));
    rig->shares_host_memory = property_flag(properties, PROP_INTEGRATED);

    TRY(backend->open(ordinal, &rig->context));
    TRY(backend->free_bytes(rig->context, &rig->free_bytes));
    if (rig->free_bytes < least_free_bytes)
        return call_fail(STATUS_BUSY, "only %s of its memory is free",
                         units_bytes(rig->free_bytes).at);
    rig->team = os_team_start(LESSER(os_cpus_count(), MOST_HOST_THREADS), false);
    TRY(allocate(rig, &rig->answers, MEMORY_DEVICE, most_answer_bytes(rig)));
    return allocate(rig, &rig->staging, MEMORY_PAGEABLE,
                    GREATER(least_staging_bytes, most_answer_bytes(rig)));
}

enum status rig_load_kernels(struct rig *rig, const char *image)
{
    TRY(rig->backend->load_kernels(rig->context, image));
    rig->has_kernels = true;
    return STATUS_OK;
}

enum status rig_close(struct rig *rig)
{
    TRY(release_slots(rig));
    TRY(release(rig, &rig->answers));
    TRY(release(rig, &rig->staging));
    os_team_end(rig->team);
    enum status status = rig->backend->close(rig->context);
    *rig = (struct rig){0};
    return status;
}

size_t rig_default_size(const struct rig *rig, const struct test *test)
{
    return LESSER(default_bytes[test->path], rig->free_bytes / 4 / MIB * MIB);
}

static bool uses(const struct test *test, size_t slot)
{
    for (unsigned i = 0; i < test_flow_count(test); i++) {
        if (slot != NOWHERE && (test->flows[i].from == slot || test->flows[i].to == slot))
            return true;
    }
    return false;
}

static enum status try_reserve(struct rig *rig, const struct test *test, size_t bytes)
{
    uint64_t from_host = 0;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        if (!uses(test, slot) || rig->slots[slot].bytes >= bytes)
            continue;
        TRY(release(rig, &rig->slots[slot]));
        if (slot_kinds[slot] != MEMORY_DEVICE || rig->shares_host_memory)
            from_host += bytes;
    }
    /* The system grants memory that it does not have, and kills whoever touches it. */
    if (from_host && from_host > os_memory_available() / 4 * 3)
        return call_fail(STATUS_NO_MEMORY, "the host is out of memory");

    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        if (uses(test, slot) && !rig->slots[slot].bytes)
            TRY(allocate(rig, &rig->slots[slot], slot_kinds[slot], bytes));
    }
    return STATUS_OK;
}

enum status rig_reserve(struct rig *rig, const struct test *test, size_t *bytes)
{
    enum status status = try_reserve(rig, test, *bytes);
    while (status == STATUS_NO_MEMORY && !rig->method.exact_size &&
           *bytes / 2 >= least_halved_bytes) {
        /* Limits on pinned memory count everything held, other tests' buffers too. */
        TRY(release_slots(rig));
        *bytes /= 2;
        status = try_reserve(rig, test, *bytes);
    }
    return status;
}

uint64_t rig_seed(struct rig *rig)
{
    return pattern_mix(++rig->seeds_used);
}

void rig_shape(const struct rig *rig, struct launch *launch, struct shape shape)
{
    size_t tile = (size_t)KERNEL_THREADS * KERNEL_ITEM_BYTES * shape.depth;
    size_t most = shape.blocks_per_unit ? (size_t)rig->units * shape.blocks_per_unit : MOST_BLOCKS;
    launch->depth = shape.depth;
    launch->blocks = (unsigned)LESSER((launch->bytes + tile - 1) / tile, most);
}

size_t rig_answer_bytes(const struct launch *launch)
{
    size_t each = launch->kernel == KERNEL_READ ? sizeof(kernel_word) : sizeof(struct kernel_tally);
    return (size_t)launch->blocks * KERNEL_THREADS * each;
}

static enum status finish(struct rig *rig)
{
    TRY(rig->backend->mark(rig->context, 0, 0));
    return rig->backend->wait(rig->context, 0);
}

enum status rig_copy(struct rig *rig, struct copy copy)
{
    TRY(rig->backend->copy(rig->context, 0, &copy, 1));
    return finish(rig);
}

enum status rig_launch(struct rig *rig, const struct launch *launch)
{
    TRY(rig->backend->launch(rig->context, 0, launch, 1));
    return finish(rig);
}
