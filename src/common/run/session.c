#include "run/session.h"

#include <stdlib.h>
#include <string.h>

enum status session_start(struct backend_session *session, struct runtime *runtime)
{
    struct worker *worker = &session->worker;
    struct count_reply count = {0};
    if (worker->process)
        return STATUS_OK;

    str_list_free(&session->opened);
    struct request load = {
        .verb = VERB_LOAD, .backend = session->backend->name, .present = session->present};
    enum status status = worker_call(worker, load, runtime, &runtime->fault);
    if (status == STATUS_OK)
        status = worker_call(worker, (struct request){.verb = VERB_COUNT}, &count, &runtime->fault);
    if (status != STATUS_OK)
        worker_stop(worker, true);
    session->device_count = (int)count.devices;
    return status;
}

void session_blame(struct backend_session *session, struct device *device, struct fault *fault)
{
    /* CUDA's errors stick to the process, so no worker is used after one. */
    worker_stop(&session->worker, false);
    /* An interrupt is the run's affair, not the device's. */
    if (fault->kind != STATUS_INTERRUPTED) {
        *LIST_ADD(device->faults) = *fault;
        *fault = (struct fault){0};
    }
    record_clear(&fault_record, fault);
}

enum status session_resume(struct backend_session *session, struct device *device)
{
    struct runtime runtime = {0};
    if (session->lost)
        return STATUS_ABSENT;
    enum status status = session_start(session, &runtime);
    session->lost = status != STATUS_OK;
    if (session->lost)
        session_blame(session, device, &runtime.fault);
    record_clear(&runtime_record, &runtime);
    return status;
}

enum status session_call(struct backend_session *session, struct device *device,
                         struct request request, void *reply)
{
    struct fault fault = {0};
    enum status status = worker_call(&session->worker, request, reply, &fault);
    if (status != STATUS_OK)
        session_blame(session, device, &fault);
    return status;
}

void session_stop(struct backend_session *session)
{
    worker_stop(&session->worker, true);
    str_list_free(&session->opened);
}

struct backend_session *run_session_of(const struct run *run, const struct device *device)
{
    LIST_EACH (struct backend_session, session, run->sessions) {
        if (str_starts(device->id, phrase_format("%s:", session->backend->name).at))
            return session;
    }
    abort(); /* Every device's id was made from its session's name. */
}

struct backend_session *run_session_serving(const struct run *run, const struct device *device)
{
    struct backend_session *own = &run->own_sessions[device - run->report->devices.at];
    return own->backend ? own : run_session_of(run, device);
}

int device_ordinal(const struct device *device)
{
    return (int)strtol(strchr(device->id, ':') + 1, NULL, 10);
}

void run_progress(const struct run *run, const char *subject, const char *activity)
{
    if (run->plan->progress)
        run->plan->progress(subject, activity);
}
