/*
 * Every card's own tests: which cards run side by side, each in a worker of its own, and what is
 * done again alone because that may be why it failed.
 */
#include "run/session.h"

#include "inspect/inspect.h"
#include "os/console.h"
#include "os/host.h"
#include "os/threads.h"

#include <stdlib.h>

/* A runtime, and the buffers of a link test. */
static const uint64_t host_bytes_each = 1536 * MIB;

/* Each costs a whole deadline, and two show that the cards were not at fault by being together. */
enum { MOST_HANGS_ALONE = 2 };

/* A worker keeps a processor busy while it waits for its card. */
static size_t room_on_host(void)
{
    return (size_t)LESSER(os_cpus_count(), os_memory_available() / host_bytes_each);
}

/* Its memory or its arithmetic may be another device's too. */
static bool must_be_alone(const struct device *device)
{
    return !device_is_gpu(device) || !device->pci || device->faults.count ||
           property_flag(device->properties, PROP_INTEGRATED) ||
           property_flag(device->properties, PROP_VGPU);
}

static bool can_join(device_group group, const struct device *device)
{
    LIST_EACH (struct device *, other, group) {
        if (must_be_alone(device) || must_be_alone(*other) ||
            pci_same_card(device->pci, (*other)->pci))
            return false;
    }
    return true;
}

/* Takes the first device that is waiting, and those that can work beside it. */
static device_group next_group(device_group *waiting, size_t room)
{
    device_group group = {0};
    size_t left = 0;
    LIST_EACH (struct device *, device, *waiting) {
        if (group.count < GREATER(room, 1) && can_join(group, *device))
            *LIST_ADD(group) = *device;
        else
            waiting->at[left++] = *device;
    }
    waiting->count = left;
    return group;
}

static struct backend_session *own_session(const struct run *run, const struct device *device)
{
    return &run->own_sessions[device - run->report->devices.at];
}

/* A backend's first card takes the worker that is there already. */
static void give_own_workers(const struct run *run, device_group group)
{
    LIST_EACH (struct device *, device, group) {
        const struct backend_session *shared = run_session_of(run, *device);
        for (struct device **other = group.at; other < device; other++) {
            if (run_session_of(run, *other) == shared)
                *own_session(run, *device) =
                    (struct backend_session){.backend = shared->backend,
                                             .present = shared->present,
                                             .worker = {.timeout = shared->worker.timeout,
                                                        .timeline = shared->worker.timeline,
                                                        .subject = (*device)->id}};
        }
    }
}

/* A context goes with its process in any case, so only the backend's worker can keep one. */
static void release_cards(const struct run *run, device_group group, bool keep_open)
{
    device_group closing = {0};
    LIST_EACH (struct device *, device, group) {
        if (keep_open && !own_session(run, *device)->backend)
            run_tell(run, *device, VERB_TRIM);
        else
            *LIST_ADD(closing) = *device;
    }
    run_tell_all(run, closing, VERB_CLOSE);
    LIST_EACH (struct device *, device, closing)
        worker_dismiss(&own_session(run, *device)->worker);
    LIST_EACH (struct device *, device, closing)
        session_stop(own_session(run, *device));
    free(closing.at);
}

#define KIND(status) (1U << (status))

/* The KINDs of all that went wrong with it. */
static unsigned fault_kinds(const struct device *device)
{
    unsigned kinds = 0;
    LIST_EACH (const struct fault, fault, device->faults)
        kinds |= KIND(fault->kind);
    LIST_EACH (const struct result, result, device->results) {
        if (result->status == RESULT_FAILED || result->fault.kind == STATUS_HOST_LIMIT)
            kinds |= KIND(result->fault.kind);
    }
    return kinds & ~KIND(STATUS_OK);
}

/* Exchanges what the tests found. */
static void swap_outcomes(struct device *a, struct device *b)
{
    struct device kept = *a;
    a->results = b->results;
    a->faults = b->faults;
    a->kernels = b->kernels;
    a->kernels_tried = b->kernels_tried;
    b->results = kept.results;
    b->faults = kept.faults;
    b->kernels = kept.kernels;
    b->kernels_tried = kept.kernels_tried;
}

/* Moves the card's earlier outcome to `earlier`, which starts zeroed. */
static void test_alone(const struct run *run, struct device *device, const step_list *steps,
                       struct device *earlier)
{
    swap_outcomes(device, earlier);
    run_tell(run, device, VERB_CLOSE);
    run_steps(run, device, steps);
}

/* The host may not have had room for that many workers. False if any card met such a limit. */
static bool redo_after_host_limits(const struct run *run, device_group group,
                                   const step_list *steps)
{
    const unsigned hosts = KIND(STATUS_HOST_LIMIT) | KIND(STATUS_INTERNAL);
    bool had_room = true;
    LIST_EACH (struct device *, device, group) {
        struct backend_session *own = own_session(run, *device);
        unsigned kinds = fault_kinds(*device);
        bool never_started = own->lost && !report_has_measured(run->report, *device) &&
                             (*device)->faults.count == 1 && !(*device)->kernels;
        bool is_hosts = never_started || (kinds && !(kinds & ~hosts));
        *own = (struct backend_session){0};
        if (!is_hosts || os_console_interrupted())
            continue;
        struct device earlier = {0};
        test_alone(run, *device, steps, &earlier);
        record_clear(&device_record, &earlier);
        had_room = false;
    }
    return had_room;
}

/*
 * One card that hangs may hold a lock of the driver's, and so stop its neighbours. If none fails
 * alone, then they hang by working together, and that stands.
 */
static void redo_after_hangs(const struct run *run, device_group group, const step_list *steps)
{
    device_group hung = {0};
    LIST_EACH (struct device *, device, group) {
        if (fault_kinds(*device) == KIND(STATUS_HANG))
            *LIST_ADD(hung) = *device;
    }
    struct device *earlier = heap_zeroed(hung.count * sizeof *earlier);
    size_t redone = 0, failures = 0;
    for (; hung.count > 1 && redone < hung.count && failures < MOST_HANGS_ALONE; redone++) {
        test_alone(run, hung.at[redone], steps, &earlier[redone]);
        failures += fault_kinds(hung.at[redone]) != 0;
    }
    for (size_t i = 0; i < redone; i++) {
        if (failures == 0 || os_console_interrupted())
            swap_outcomes(hung.at[i], &earlier[i]);
        record_clear(&device_record, &earlier[i]);
    }
    free(earlier);
    free(hung.at);
}

void run_each_card(const struct run *run, const step_list *steps, bool keep_open)
{
    device_group waiting = {0};
    size_t room = room_on_host();
    LIST_EACH (struct device, device, run->report->devices)
        *LIST_ADD(waiting) = device;
    while (waiting.count > 0) {
        device_group group = next_group(&waiting, room);
        run_observe_busy(run, group, BUSY_PERCENT);
        give_own_workers(run, group);
        run_card_tests(run, group, steps);
        release_cards(run, group, keep_open);
        if (group.count > 1) {
            room = redo_after_host_limits(run, group, steps) ? room : 1;
            redo_after_hangs(run, group, steps);
        }
        free(group.at);
    }
    free(waiting.at);
}
