/* Making a device ready for tests: a context in the worker that is alive now, and kernels. */
#include "run/session.h"

#include "base/language.h"
#include "os/console.h"

#include <stdlib.h>

struct preparation {
    const struct run *run;
    struct backend_session *session;
    struct device *device;
    str_list sources; /* of kernels, in the order to try */
};

bool run_is_open(const struct run *run, const struct device *device)
{
    const struct backend_session *session = run_session_of(run, device);
    return session->worker.process && str_list_has(&session->opened, device->id);
}

static struct request request_for(const struct device *device, enum verb verb)
{
    return (struct request){.verb = verb, .ordinal = device_ordinal(device)};
}

/* Where `doctor` would find the backend's BLAS, should the loader not. */
static void find_libraries(const struct preparation *preparation, str_list *paths)
{
    const struct run *run = preparation->run;
    const struct blas_kind *blas = preparation->session->backend->blas;
    bool wanted = false;
    EACH_TEST (test)
        wanted = wanted || (test->by_library && run->plan->tests[test - tests]) ||
                 (test->limit == LIMIT_COMPUTE && run->plan->soaked[test - tests]);
    for (size_t i = 0; wanted && blas && blas->files[i]; i++) {
        char *path = inspect_library_elsewhere(run->plan->root, &run->report->host.system,
                                               blas->files[i], &(bool){false});
        if (path)
            *LIST_ADD(*paths) = path;
    }
}

static enum status open_device(struct preparation *preparation)
{
    struct device *device = preparation->device;
    TRY(session_resume(preparation->session, device));

    const struct plan *plan = preparation->run->plan;
    char *cpus = plan->keep_cpus ? NULL : inspect_near_cpus(plan->root, device);
    struct open_reply reply = {0};
    struct request request = request_for(device, VERB_OPEN);
    request.open = (struct open_request){
        .pci = device->pci, .properties = device->properties, .method = plan->method, .cpus = cpus};
    find_libraries(preparation, &request.open.libraries);
    enum status status = session_call(preparation->session, device, request, &reply);
    str_list_free(&request.open.libraries);
    /* ROCm pins memory on the card's node wherever its caller runs. */
    if (status == STATUS_OK && device->vendor != VENDOR_AMD)
        device->numa_remote = cpus && !reply.is_near;
    if (status == STATUS_OK)
        str_list_add(&preparation->session->opened, "%s", device->id);
    free(cpus);
    return status;
}

static void add_sources(str_list *list, const char *const *sources)
{
    for (; sources && *sources; sources++)
        str_list_add_once(list, *sources);
}

/* What worked for this device, or one like it, goes first: a failing compiler may take seconds. */
static void order_sources(struct preparation *preparation)
{
    const struct backend *backend = preparation->session->backend;
    const char *target = property_string(preparation->device->properties, PROP_TARGET);
    str_list_free(&preparation->sources);
    LIST_EACH (const struct device, other, preparation->run->report->devices) {
        if (other == preparation->device ||
            str_equal(property_string(other->properties, PROP_TARGET), target))
            add_sources(&preparation->sources, (const char *const[]){other->kernels, NULL});
    }
    if (preparation->run->plan->command == COMMAND_DOCTOR)
        add_sources(&preparation->sources, backend->toolkit_sources);
    add_sources(&preparation->sources, backend->kernel_sources);
}

static void pass_over(struct preparation *preparation, const char *source,
                      const struct fault *fault)
{
    char *why = fault_describe(fault);
    if (fault->kind != STATUS_INTERRUPTED)
        str_list_add(&preparation->device->kernels_tried, "%s: %s", source, why);
    /* The compiler is there, and did not give a kernel that this card takes. */
    if (preparation->run->plan->command == COMMAND_DOCTOR &&
        backend_proves_toolkit(preparation->session->backend, source) && fault->call &&
        fault->kind != STATUS_HOST_LIMIT && !preparation->device->compiler_failure)
        preparation->device->compiler_failure = str_format("%s: %s", source, why);
    free(why);
}

static const char *known_image(const struct preparation *preparation, const char *source)
{
    const char *target = property_string(preparation->device->properties, PROP_TARGET);
    LIST_EACH (const struct kernel_image, image, *preparation->run->images) {
        if (image->backend == preparation->session->backend && str_equal(image->source, source) &&
            str_equal(image->target, target))
            return image->hex;
    }
    return NULL;
}

/*
 * UNSUPPORTED if the next source should be tried: the compiler failed or crashed, or the driver
 * refused the image. Any other failure is the device's fault.
 */
static enum status try_kernel_source(struct preparation *preparation, const char *name)
{
    struct device *device = preparation->device;
    struct worker *worker = &preparation->session->worker;
    struct fault fault = {0};
    const struct tool *tool = report_tool(preparation->run->report, name);
    struct build_reply built = {0};
    struct request build = {.verb = VERB_BUILD,
                            .image = known_image(preparation, name),
                            .build = {.source = name,
                                      .target = property_string(device->properties, PROP_TARGET),
                                      .compiler = tool ? tool->path : NULL}};

    enum status status = worker_call(worker, build, &built, &fault);
    if (built.image)
        *LIST_ADD(*preparation->run->images) =
            (struct kernel_image){preparation->session->backend, str_copy(name),
                                  str_copy(build.build.target), built.image};
    if (status == STATUS_OK)
        status = worker_call(worker, request_for(device, VERB_KERNELS), NULL, &fault);
    else if (status != STATUS_HOST_LIMIT)
        status = STATUS_UNSUPPORTED;
    if (status == STATUS_OK)
        status = worker_call(worker, request_for(device, VERB_PROVE), NULL, &fault);

    if (status == STATUS_OK)
        device->kernels = str_copy(name);
    else
        pass_over(preparation, name, &fault);
    if (status != STATUS_OK && status != STATUS_UNSUPPORTED)
        session_blame(preparation->session, device, &fault);
    record_clear(&fault_record, &fault);
    return status;
}

/* Whatever becomes of the kernels, copies can be tested. This fails only if the device is lost. */
static enum status load_kernels(struct preparation *preparation)
{
    enum status status = STATUS_UNSUPPORTED;
    order_sources(preparation);
    str_replace(&preparation->device->kernels, NULL);
    run_progress(preparation->run, preparation->device->id, SAVED("loading kernels"));

    for (size_t i = 0; status == STATUS_UNSUPPORTED && i < preparation->sources.count; i++) {
        if (!run_is_open(preparation->run, preparation->device))
            TRY(open_device(preparation));
        status = try_kernel_source(preparation, preparation->sources.at[i]);
        if (os_console_interrupted())
            return STATUS_INTERRUPTED;
    }
    preparation->device->kernels_unavailable = status == STATUS_UNSUPPORTED;
    return STATUS_OK;
}

static enum status make_ready(struct preparation *preparation)
{
    const struct device *device = preparation->device;
    bool kernels_failed = !device->kernels && device->kernels_tried.count > 0;
    if (!run_is_open(preparation->run, device) && !kernels_failed &&
        !preparation->run->plan->skip_kernels)
        TRY(load_kernels(preparation));
    return run_is_open(preparation->run, device) ? STATUS_OK : open_device(preparation);
}

char *run_make_ready(const struct run *run, struct device *device)
{
    struct preparation preparation = {
        .run = run, .session = run_session_of(run, device), .device = device};
    /* Without a name, it could not even be described. */
    bool ready = device->name && !os_console_interrupted() && make_ready(&preparation) == STATUS_OK;
    str_list_free(&preparation.sources);
    if (os_console_interrupted())
        return str_copy(SAVED("interrupted"));
    if (ready)
        return NULL;
    return device->faults.count ? fault_describe(&device->faults.at[device->faults.count - 1])
                                : str_copy(SAVED("the runtime would not start again"));
}

void run_tell(const struct run *run, struct device *device, enum verb verb)
{
    struct backend_session *session = run_session_of(run, device);
    if (!run_is_open(run, device))
        return;
    session_call(session, device, request_for(device, verb), NULL);
    LIST_EACH (char *, id, session->opened) {
        if (verb == VERB_CLOSE && str_equal(*id, device->id))
            str_replace(id, NULL);
    }
}
