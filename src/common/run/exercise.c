/*
 * The tests of one device. A fault ends the worker, not the work: the next test gets a fresh one.
 * Only a hang, or a device that will not open, gives up the device's remaining tests.
 */
#include "run/station.h"

#include "inspect/inspect.h"
#include "os/console.h"

#include <stdlib.h>

struct visit {
    const struct run *run;
    struct station *station;
    struct device *device;
    bool open;      /* in the worker that is alive now */
    char *given_up; /* why the remaining tests are skipped */
};

static void watch_link(void *listener)
{
    struct visit *visit = listener;
    run_observe_load(visit->run, visit->device);
}

static enum status open_device(struct visit *visit)
{
    struct device *device = visit->device;
    TRY(station_resume(visit->station, device));

    char *cpus = inspect_near_cpus(visit->run->plan->root, device);
    json_t *reply, *request = json_pack("{sssiso}", "do", "open", "ordinal", device_ordinal(device),
                                        "device", record_write(&device_record, device));
    if (cpus)
        json_object_set_new(request, "cpus", record_string(cpus));
    enum status status = station_call(visit->station, device, request, &reply);
    if (status == STATUS_OK)
        device->numa_remote = cpus && json_is_false(json_object_get(reply, "near"));
    visit->open = status == STATUS_OK;
    json_decref(reply);
    free(cpus);
    return status;
}

/* Starts where this device, or one like it, succeeded: a failing compiler may take seconds. */
static unsigned first_kernel_source(const struct visit *visit)
{
    const char *const *sources = visit->station->backend->kernel_sources;
    const char *target = property_text(visit->device->properties, PROP_TARGET);
    LIST_EACH (const struct device, other, visit->run->report->devices) {
        if (other != visit->device &&
            !text_equal(property_text(other->properties, PROP_TARGET), target))
            continue;
        for (unsigned source = 0; sources[source]; source++) {
            if (text_equal(sources[source], other->kernels))
                return source;
        }
    }
    return 0;
}

/* A compiler's failure, even its crash, is no fault of the device. */
static enum status try_kernel_source(struct visit *visit, unsigned source)
{
    struct device *device = visit->device;
    const char *name = visit->station->backend->kernel_sources[source];
    struct fault fault = {0};
    json_t *request = json_pack("{sssi}", "do", "kernels", "source", (int)source);
    json_object_set(request, "target", property_value(device->properties, PROP_TARGET));

    enum status status = worker_call(&visit->station->worker, request, NULL, &fault);
    visit->open = visit->station->worker.process != NULL;
    if (status == STATUS_OK) {
        text_replace(&device->kernels, text_copy(name));
    } else if (status != STATUS_INTERRUPTED) {
        char *why = fault_describe(&fault);
        text_list_add(&device->kernels_tried, "%s: %s", name, why);
        free(why);
    }
    record_clear(&fault_record, &fault);
    return status;
}

/* Kernels that load and then fail their proof are the device's fault, and are not used. */
static void prove_kernels(struct visit *visit)
{
    json_t *request = json_pack("{ss}", "do", "prove");
    visit->open = station_call(visit->station, visit->device, request, NULL) == STATUS_OK;
    if (!visit->open) {
        text_list_add(&visit->device->kernels_tried, "%s: failed the self-check",
                      visit->device->kernels);
        text_replace(&visit->device->kernels, NULL);
    }
}

static enum status load_kernels(struct visit *visit)
{
    const char *const *sources = visit->station->backend->kernel_sources;
    unsigned first = first_kernel_source(visit);
    text_replace(&visit->device->kernels, NULL);
    run_progress(visit->run, visit->device->id, "loading kernels");

    for (unsigned source = first; sources[source]; source++) {
        if (!visit->open)
            TRY(open_device(visit));
        enum status status = try_kernel_source(visit, source);
        if (status == STATUS_INTERRUPTED)
            return status;
        if (status == STATUS_OK) {
            prove_kernels(visit);
            return STATUS_OK;
        }
    }
    visit->device->kernels_unavailable = true;
    return STATUS_OK;
}

static enum status make_ready(struct visit *visit)
{
    const struct device *device = visit->device;
    bool kernels_failed = !device->kernels && device->kernels_tried.count > 0;
    if (!visit->open && !kernels_failed)
        TRY(load_kernels(visit));
    return visit->open ? STATUS_OK : open_device(visit);
}

static void give_up(struct visit *visit)
{
    const struct device *device = visit->device;
    visit->given_up = device->faults.count
                          ? fault_describe(&device->faults.at[device->faults.count - 1])
                          : text_copy("the runtime would not start again");
}

/* Why the test cannot be run, or NULL when the device is ready for it. */
static const char *obstacle(struct visit *visit, const struct test *test)
{
    if (test->path == PATH_LINK && !device_is_gpu(visit->device))
        return "a CPU has no link";
    if (!visit->given_up && !os_console_interrupted() && make_ready(visit) != STATUS_OK)
        give_up(visit);
    if (os_console_interrupted())
        return "interrupted";
    if (visit->given_up)
        return visit->given_up;
    return test->by_kernel && !visit->device->kernels ? "no kernels" : NULL;
}

static void measure(struct visit *visit, const struct test *test, struct result *result)
{
    struct worker *worker = &visit->station->worker;
    json_t *request = json_pack("{sssssI}", "do", "measure", "test", test->id, "bytes",
                                (json_int_t)visit->run->plan->bytes);
    run_progress(visit->run, visit->device->id, test->id);
    enum status status = worker_fetch(worker, request, &result_record, result, &result->fault);
    if (status == STATUS_OK) {
        result->attempts = 1;
    } else if (status == STATUS_UNSUPPORTED || status == STATUS_INTERRUPTED) {
        result->reason =
            text_copy(os_console_interrupted() ? "interrupted" : result->fault.message);
        record_clear(&fault_record, &result->fault);
    } else {
        result->status = RESULT_FAILED;
        result->reason = fault_describe(&result->fault);
        worker_stop(worker, false);
    }
    visit->open = worker->process != NULL;
    if (status == STATUS_HANG)
        visit->given_up = text_format("the driver hung in %s", test->id);
}

/* Takes the result. Noise only ever slows a copy, so of two figures the higher is the truer. */
static void keep(struct device *device, struct result *fresh)
{
    struct result *earlier = device_result(device, fresh->test);
    if (!earlier) {
        *LIST_ADD(device->results) = *fresh;
        return;
    }
    int64_t attempts = earlier->attempts + (fresh->status != RESULT_SKIPPED);
    if (fresh->status == RESULT_FAILED || fresh->value > earlier->value) {
        record_clear(&result_record, earlier);
        *earlier = *fresh;
    } else {
        record_clear(&result_record, fresh);
    }
    earlier->attempts = attempts;
}

void run_exercise(const struct run *run, struct device *device, const bool chosen[TEST_COUNT])
{
    struct visit visit = {run, run_station_of(run, device), device, false, NULL};
    struct worker *worker = &visit.station->worker;
    worker->on_load = watch_link;
    worker->listener = &visit;
    if (!device->name) /* It could not even be described. */
        give_up(&visit);

    for (size_t i = 0; i < TEST_COUNT; i++) {
        if (!chosen[i])
            continue;
        struct result result = {.reason = text_copy(obstacle(&visit, &tests[i]))};
        if (!result.reason)
            measure(&visit, &tests[i], &result);
        text_replace(&result.test, text_copy(tests[i].id));
        keep(device, &result);
    }

    if (visit.open)
        station_call(visit.station, device, json_pack("{ss}", "do", "close"), NULL);
    worker->on_load = NULL;
    worker->listener = NULL;
    free(visit.given_up);
}
