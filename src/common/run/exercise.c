/*
 * The tests of one device. A fault ends the worker, not the work: the next test gets a fresh one.
 * Only a hang, or a device that will not open, gives up the device's remaining tests.
 */
#include "run/station.h"

#include "inspect/inspect.h"
#include "os/console.h"
#include "worker/protocol.h"

#include <stdlib.h>

struct visit {
    const struct run *run;
    struct station *station;
    struct device *device;
    text_list sources; /* of kernels, in the order to try */
    bool open;         /* in the worker that is alive now */
    char *given_up;    /* why the remaining tests are skipped */
};

static void watch_load(void *listener, enum path path)
{
    struct visit *visit = listener;
    run_observe_load(visit->run, visit->device, path);
}

static enum status open_device(struct visit *visit)
{
    struct device *device = visit->device;
    TRY(station_resume(visit->station, device));

    const struct plan *plan = visit->run->plan;
    char *cpus = plan->keep_cpus ? NULL : inspect_near_cpus(plan->root, device);
    json_t *reply = NULL;
    json_t *request = json_pack("{sssisoso}", "do", "open", "ordinal", device_ordinal(device),
                                "device", record_write(&device_record, device), "method",
                                record_write(&method_record, &plan->method));
    if (cpus)
        json_object_set_new(request, "cpus", record_string(cpus));
    enum status status = station_call(visit->station, device, request, &reply);
    /* ROCm pins memory on the card's node wherever its caller runs. */
    if (status == STATUS_OK && device->vendor != VENDOR_AMD)
        device->numa_remote = cpus && json_is_false(json_object_get(reply, "near"));
    visit->open = status == STATUS_OK;
    json_decref(reply);
    free(cpus);
    return status;
}

static bool proves_toolkit(const struct visit *visit, const char *source)
{
    const char *const *sources = visit->station->backend->toolkit_sources;
    for (; visit->run->plan->command == COMMAND_DOCTOR && sources && *sources; sources++) {
        if (text_equal(*sources, source))
            return true;
    }
    return false;
}

static void add_sources(text_list *list, const char *const *sources)
{
    for (; sources && *sources; sources++) {
        if (!text_list_has(list, *sources))
            text_list_add(list, "%s", *sources);
    }
}

/* What worked for this device, or one like it, goes first: a failing compiler may take seconds. */
static void order_sources(struct visit *visit)
{
    const struct backend *backend = visit->station->backend;
    const char *target = property_text(visit->device->properties, PROP_TARGET);
    text_list_free(&visit->sources);
    LIST_EACH (const struct device, other, visit->run->report->devices) {
        if (other == visit->device ||
            text_equal(property_text(other->properties, PROP_TARGET), target))
            add_sources(&visit->sources, (const char *const[]){other->kernels, NULL});
    }
    if (visit->run->plan->command == COMMAND_DOCTOR)
        add_sources(&visit->sources, backend->toolkit_sources);
    add_sources(&visit->sources, backend->kernel_sources);
}

static void pass_over(struct visit *visit, const char *source, const struct fault *fault)
{
    char *why = fault_describe(fault);
    if (fault->kind != STATUS_INTERRUPTED)
        text_list_add(&visit->device->kernels_tried, "%s: %s", source, why);
    /* The compiler is there, and did not give a kernel that this card takes. */
    if (proves_toolkit(visit, source) && fault->call && !visit->device->compiler_failure)
        visit->device->compiler_failure = text_format("%s: %s", source, why);
    free(why);
}

/*
 * UNSUPPORTED if the next source should be tried: the compiler failed or crashed, or the driver
 * refused the image. Any other failure is the device's fault.
 */
static enum status try_kernel_source(struct visit *visit, const char *name)
{
    struct device *device = visit->device;
    struct worker *worker = &visit->station->worker;
    struct fault fault = {0};
    json_t *build = json_pack("{ssss}", "do", "build", "source", name);
    const struct tool *tool = report_tool(visit->run->report, name);
    if (tool)
        json_object_set_new(build, "compiler", record_string(tool->path));
    json_object_set(build, "target", property_value(device->properties, PROP_TARGET));

    enum status status = STATUS_UNSUPPORTED;
    if (worker_call(worker, build, NULL, &fault) == STATUS_OK)
        status = worker_call(worker, json_pack("{ss}", "do", "kernels"), NULL, &fault);
    if (status == STATUS_OK)
        status = worker_call(worker, json_pack("{ss}", "do", "prove"), NULL, &fault);

    if (status == STATUS_OK)
        device->kernels = text_copy(name);
    else
        pass_over(visit, name, &fault);
    if (status != STATUS_OK && status != STATUS_UNSUPPORTED)
        station_blame(visit->station, device, &fault);
    record_clear(&fault_record, &fault);
    visit->open = worker->process != NULL;
    return status;
}

/* Whatever becomes of the kernels, copies can be tested. This fails only if the device is lost. */
static enum status load_kernels(struct visit *visit)
{
    enum status status = STATUS_UNSUPPORTED;
    order_sources(visit);
    text_replace(&visit->device->kernels, NULL);
    run_progress(visit->run, visit->device->id, "loading kernels");

    for (size_t i = 0; status == STATUS_UNSUPPORTED && i < visit->sources.count; i++) {
        if (!visit->open)
            TRY(open_device(visit));
        status = try_kernel_source(visit, visit->sources.at[i]);
        if (os_console_interrupted())
            return STATUS_INTERRUPTED;
    }
    visit->device->kernels_unavailable = status == STATUS_UNSUPPORTED;
    return STATUS_OK;
}

static enum status make_ready(struct visit *visit)
{
    const struct device *device = visit->device;
    bool kernels_failed = !device->kernels && device->kernels_tried.count > 0;
    if (!visit->open && !kernels_failed && !visit->run->plan->skip_kernels)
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

static void measure(struct visit *visit, const struct step *step, struct result *result)
{
    const struct test *test = step->test;
    struct worker *worker = &visit->station->worker;
    json_t *request =
        json_pack("{sssssI}", "do", "measure", "test", test->id, "bytes", (json_int_t)step->bytes);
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
    if (status == STATUS_HANG || (result->status == RESULT_FAILED && visit->run->plan->fail_fast))
        visit->given_up =
            text_format(status == STATUS_HANG ? "the driver hung in %s" : "%s failed", test->id);
}

/* Takes the result. Noise only ever slows a copy, so of two figures the higher is the truer. */
static void keep_better(struct result *earlier, struct result *fresh)
{
    int64_t attempts = earlier->attempts + (fresh->status != RESULT_SKIPPED);
    if (fresh->status == RESULT_FAILED || fresh->value > earlier->value) {
        record_clear(&result_record, earlier);
        *earlier = *fresh;
    } else {
        record_clear(&result_record, fresh);
    }
    earlier->attempts = attempts;
}

void run_steps(const struct run *run, struct device *device, const step_list *steps)
{
    struct visit visit = {.run = run, .station = run_station_of(run, device), .device = device};
    struct worker *worker = &visit.station->worker;
    worker->on_load = run->plan->unobserved ? NULL : watch_load;
    worker->listener = &visit;
    if (!device->name) /* It could not even be described. */
        give_up(&visit);

    LIST_EACH (const struct step, step, *steps) {
        struct result result = {.reason = text_copy(obstacle(&visit, step->test))};
        if (!result.reason)
            measure(&visit, step, &result);
        text_replace(&result.test, text_copy(step->test->id));
        if (step->earlier)
            keep_better(step->earlier, &result);
        else
            *LIST_ADD(device->results) = result;
    }

    if (visit.open)
        station_call(visit.station, device, json_pack("{ss}", "do", "close"), NULL);
    worker->on_load = NULL;
    worker->listener = NULL;
    text_list_free(&visit.sources);
    free(visit.given_up);
}
