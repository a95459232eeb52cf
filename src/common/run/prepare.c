/*
 * Making devices ready for tests: a context in the worker that is alive now, and kernels. Each
 * device has a series of requests, which those of several workers go through side by side.
 */
#include "run/session.h"

#include "base/language.h"
#include "os/console.h"

#include <stdlib.h>

struct preparation {
    const struct run *run;
    struct backend_session *session;
    struct device *device;
    bool is_over, wants_kernels;
    str_list sources; /* of kernels, in the order to try */
    size_t passed_over;
    char *cpus; /* these two as struct open_request has them */
    str_list libraries;

    bool follows_on; /* `verb` goes on from the last request, rather than being chosen afresh */
    enum verb verb;
    struct fault fault;
    struct open_reply opened;
    struct build_reply built;
};

typedef LIST(struct preparation) preparation_list;

bool run_is_open(const struct run *run, const struct device *device)
{
    const struct backend_session *session = run_session_serving(run, device);
    return session->worker.process && str_list_has(&session->opened, device->id);
}

static const char *target_of(const struct device *device)
{
    return property_string(device->properties, PROP_TARGET);
}

static void find_files(const struct run *run, const char *const *files, str_list *paths)
{
    for (; *files; files++) {
        char *path = inspect_library_elsewhere(run->plan->root, &run->report->host.system, *files,
                                               &(bool){false});
        if (path)
            *LIST_ADD(*paths) = path;
    }
}

/* Where `doctor` would find the libraries that the tests need, should the loader not. */
static void find_libraries(const struct preparation *preparation, str_list *paths)
{
    const struct plan *plan = preparation->run->plan;
    const struct backend *backend = preparation->session->backend;
    bool multiplies = false, reduces = false;
    EACH_TEST (test) {
        multiplies |= (test->by_library && plan->tests[test - tests]) ||
                      (test->limit == LIMIT_COMPUTE && plan->soaked[test - tests]);
        reduces |= test->scope == SCOPE_COLLECTIVE && plan->tests[test - tests];
    }
    if (multiplies && backend->blas)
        find_files(preparation->run, backend->blas->files, paths);
    if (reduces && backend->ccl)
        find_files(preparation->run, backend->ccl->files, paths);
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
    LIST_EACH (const struct device, other, preparation->run->report->devices) {
        if (str_equal(target_of(other), target_of(preparation->device)))
            add_sources(&preparation->sources, (const char *const[]){other->kernels, NULL});
    }
    if (preparation->run->plan->command == COMMAND_DOCTOR)
        add_sources(&preparation->sources, backend->toolkit_sources);
    add_sources(&preparation->sources, backend->kernel_sources);
}

static const char *source_in_turn(const struct preparation *preparation)
{
    return preparation->sources.at[preparation->passed_over];
}

static const char *known_image(const struct preparation *preparation)
{
    LIST_EACH (const struct kernel_image, image, *preparation->run->images) {
        if (image->backend == preparation->session->backend &&
            str_equal(image->source, source_in_turn(preparation)) &&
            str_equal(image->target, target_of(preparation->device)))
            return image->hex;
    }
    return NULL;
}

/* Of each kind of card, the first compiles, and the others take what it made. */
static bool awaits_like_card(preparation_list all, const struct preparation *preparation)
{
    for (const struct preparation *other = all.at; other < preparation; other++) {
        if (!other->is_over && other->wants_kernels &&
            other->session->backend == preparation->session->backend &&
            str_equal(target_of(other->device), target_of(preparation->device)))
            return true;
    }
    return false;
}

/* False if it has nothing to ask now. */
static bool choose_verb(preparation_list all, struct preparation *preparation)
{
    struct device *device = preparation->device;
    preparation->is_over |= os_console_interrupted() || preparation->session->lost;
    if (preparation->is_over || preparation->follows_on)
        return !preparation->is_over;
    if (!run_is_open(preparation->run, device)) {
        preparation->verb = preparation->session->worker.process ? VERB_OPEN : VERB_LOAD;
        return true;
    }
    preparation->is_over = !preparation->wants_kernels;
    if (preparation->is_over || awaits_like_card(all, preparation))
        return false;
    if (preparation->sources.count == 0) {
        order_sources(preparation);
        str_replace(&device->kernels, NULL);
    }
    preparation->verb = VERB_BUILD;
    return true;
}

static bool has_arithmetic(const struct plan *plan)
{
    EACH_TEST (test) {
        if (test->limit == LIMIT_COMPUTE &&
            (plan->tests[test - tests] || plan->soaked[test - tests]))
            return true;
    }
    return false;
}

static struct exchange exchange_for(struct preparation *preparation)
{
    const struct plan *plan = preparation->run->plan;
    const struct device *device = preparation->device;
    struct backend_session *session = preparation->session;
    struct exchange exchange = {
        .worker = &session->worker,
        .request = {.verb = preparation->verb, .ordinal = device_ordinal(device)},
        .fault = &preparation->fault};

    if (preparation->verb == VERB_LOAD) {
        str_list_free(&session->opened);
        exchange.request.backend = session->backend->name;
        exchange.request.present = session->present;
    } else if (preparation->verb == VERB_OPEN) {
        exchange.request.open = (struct open_request){.pci = device->pci,
                                                      .properties = device->properties,
                                                      .method = plan->method,
                                                      .cpus = preparation->cpus,
                                                      .libraries = preparation->libraries};
        exchange.reply = &preparation->opened;
    } else if (preparation->verb == VERB_BUILD) {
        const struct tool *tool =
            report_tool(preparation->run->report, source_in_turn(preparation));
        exchange.request.image = known_image(preparation);
        exchange.request.build = (struct kernel_order){.source = source_in_turn(preparation),
                                                       .target = target_of(device),
                                                       .compiler = tool ? tool->path : NULL,
                                                       .without_arithmetic = !has_arithmetic(plan)};
        exchange.reply = &preparation->built;
    }
    return exchange;
}

static void take_opening(struct preparation *preparation, enum status status)
{
    struct device *device = preparation->device;
    if (status != STATUS_OK) {
        preparation->session->lost = preparation->verb != VERB_OPEN;
        session_blame(preparation->session, device, &preparation->fault);
        preparation->is_over = true;
    } else if (preparation->verb == VERB_OPEN) {
        /* ROCm pins memory on the card's node wherever its caller runs. */
        if (device->vendor != VENDOR_AMD)
            device->numa_remote = preparation->cpus && !preparation->opened.is_near;
        str_list_add(&preparation->session->opened, "%s", device->id);
    }
}

static void pass_over(struct preparation *preparation)
{
    const struct fault *fault = &preparation->fault;
    const char *source = source_in_turn(preparation);
    char *why = fault_describe(fault);
    if (fault->kind != STATUS_INTERRUPTED)
        str_list_add(&preparation->device->kernels_tried, "%s: %s", source, why);
    /* The compiler is there, and did not give a kernel that this card takes. */
    if (preparation->run->plan->command == COMMAND_DOCTOR &&
        backend_proves_toolkit(preparation->session->backend, source) && fault->call &&
        fault->kind != STATUS_HOST_LIMIT && !preparation->device->compiler_failure)
        preparation->device->compiler_failure = str_format("%s: %s", source, why);
    free(why);
    preparation->passed_over++;
}

/*
 * The next source is tried if the compiler failed or crashed, or the driver refused the image. Any
 * other failure is the device's fault. Whatever becomes of the kernels, copies can be tested.
 */
static void take_kernels(struct preparation *preparation, enum status status)
{
    struct device *device = preparation->device;
    bool tries_next = status == STATUS_UNSUPPORTED ||
                      (preparation->verb == VERB_BUILD && status != STATUS_HOST_LIMIT);
    if (preparation->built.image)
        *LIST_ADD(*preparation->run->images) = (struct kernel_image){
            preparation->session->backend, str_copy(source_in_turn(preparation)),
            str_copy(target_of(device)), preparation->built.image};
    preparation->built.image = NULL;

    if (status == STATUS_OK && preparation->verb == VERB_PROVE) {
        device->kernels = str_copy(source_in_turn(preparation));
        preparation->wants_kernels = false;
    } else if (status != STATUS_OK) {
        pass_over(preparation);
        if (!tries_next)
            session_blame(preparation->session, device, &preparation->fault);
        bool has_next = preparation->passed_over < preparation->sources.count;
        preparation->wants_kernels = tries_next && has_next;
        device->kernels_unavailable = tries_next && !has_next && !os_console_interrupted();
    }
}

static void take_answer(struct preparation *preparation, enum status status)
{
    static const struct {
        bool is_for_kernels, goes_on;
        enum verb next;
    } verbs[] = {
        [VERB_LOAD] = {.goes_on = true, .next = VERB_COUNT},
        [VERB_BUILD] = {.is_for_kernels = true, .goes_on = true, .next = VERB_KERNELS},
        [VERB_KERNELS] = {.is_for_kernels = true, .goes_on = true, .next = VERB_PROVE},
        [VERB_PROVE] = {.is_for_kernels = true},
    };
    if (verbs[preparation->verb].is_for_kernels)
        take_kernels(preparation, status);
    else
        take_opening(preparation, status);
    record_clear(&fault_record, &preparation->fault);
    preparation->follows_on = status == STATUS_OK && verbs[preparation->verb].goes_on;
    preparation->verb = verbs[preparation->verb].next;
}

/* False if none had anything left to ask. */
static bool take_round(preparation_list all)
{
    exchange_list exchanges = {0};
    LIST(struct preparation *) asking = {0};
    LIST_EACH (struct preparation, preparation, all) {
        if (!choose_verb(all, preparation))
            continue;
        *LIST_ADD(asking) = preparation;
        *LIST_ADD(exchanges) = exchange_for(preparation);
    }
    worker_call_all(exchanges);
    for (size_t i = 0; i < asking.count; i++)
        take_answer(asking.at[i], exchanges.at[i].status);
    free(exchanges.at);
    free(asking.at);
    return asking.count > 0;
}

static struct preparation begin(const struct run *run, struct device *device)
{
    bool kernels_failed = !device->kernels && device->kernels_tried.count > 0;
    struct preparation preparation = {.run = run,
                                      .session = run_session_serving(run, device),
                                      .device = device,
                                      /* Without a name, it could not even be described. */
                                      .is_over = !device->name || run_is_open(run, device) ||
                                                 os_console_interrupted()};
    if (preparation.is_over)
        return preparation;
    preparation.wants_kernels = !kernels_failed && !run->plan->skip_kernels;
    preparation.cpus = run->plan->keep_cpus ? NULL : inspect_near_cpus(run->plan->root, device);
    find_libraries(&preparation, &preparation.libraries);
    if (preparation.wants_kernels)
        run_progress(run, device->id, SAVED("loading kernels"));
    return preparation;
}

static char *finish(struct preparation *preparation)
{
    const struct device *device = preparation->device;
    str_list_free(&preparation->sources);
    str_list_free(&preparation->libraries);
    free(preparation->cpus);
    if (os_console_interrupted())
        return str_copy(SAVED("interrupted"));
    if (run_is_open(preparation->run, device))
        return NULL;
    return device->faults.count ? fault_describe(&device->faults.at[device->faults.count - 1])
                                : str_copy(SAVED("the runtime would not start again"));
}

void run_make_all_ready(const struct run *run, device_group devices, char **obstacles)
{
    preparation_list all = {0};
    LIST_EACH (struct device *, device, devices)
        *LIST_ADD(all) = begin(run, *device);
    while (take_round(all))
        continue;
    for (size_t i = 0; i < all.count; i++)
        obstacles[i] = finish(&all.at[i]);
    free(all.at);
}

char *run_make_ready(const struct run *run, struct device *device)
{
    char *obstacle = NULL;
    run_make_all_ready(run, (device_group){.at = &device, .count = 1}, &obstacle);
    return obstacle;
}

void run_tell_all(const struct run *run, device_group devices, enum verb verb)
{
    struct fault *faults = heap_zeroed(devices.count * sizeof *faults);
    exchange_list exchanges = {0};
    for (size_t i = 0; i < devices.count; i++) {
        if (run_is_open(run, devices.at[i]))
            *LIST_ADD(exchanges) = (struct exchange){
                .worker = &run_session_serving(run, devices.at[i])->worker,
                .request = {.verb = verb, .ordinal = device_ordinal(devices.at[i])},
                .fault = &faults[i]};
    }
    worker_call_all(exchanges);
    LIST_EACH (const struct exchange, exchange, exchanges) {
        struct device *device = devices.at[exchange->fault - faults];
        struct backend_session *session = run_session_serving(run, device);
        if (exchange->status != STATUS_OK)
            session_blame(session, device, exchange->fault);
        LIST_EACH (char *, id, session->opened) {
            if (verb == VERB_CLOSE && str_equal(*id, device->id))
                str_replace(id, NULL);
        }
    }
    free(exchanges.at);
    free(faults);
}

void run_tell(const struct run *run, struct device *device, enum verb verb)
{
    run_tell_all(run, (device_group){.at = &device, .count = 1}, verb);
}
