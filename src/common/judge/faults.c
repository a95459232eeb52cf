/* Findings from what went wrong in a worker. */
#include "judge/rules.h"

#include <stdlib.h>

struct fault_rule {
    const char *id;
    const char *summary;
    const char *fix;
    enum severity severity;
    bool names_call; /* the summary goes on with " in CALL" */
};

static const struct fault_rule *rule_for(enum status kind)
{
    static const struct fault_rule rules[] = {
        [STATUS_BUSY] = {"device-busy", "Other work holds the card, so it was not tested",
                         "Wait for that work to end, or choose a free card with --device.",
                         SEVERITY_WARN, false},
        [STATUS_NO_MEMORY] = {"device-error", "Memory could not be allocated",
                              "Free some device or host memory, and check `ulimit -l`.",
                              SEVERITY_FAIL, true},
        [STATUS_ERROR] =
            {"device-error", "The runtime failed",
             "Read the kernel's log (`sudo dmesg`), and check that the driver's library "
             "and kernel module are of one version.",
             SEVERITY_FAIL, true},
        [STATUS_CORRUPT] = {"data-corrupt", "Data arrived wrong although no call failed",
                            "Do not compute on this device. Reseat it and its riser, undo any "
                            "overclock, and test the host's memory.",
                            SEVERITY_FAIL, false},
        [STATUS_HANG] =
            {"driver-hang", "The driver hung",
             "Read the kernel's log (`sudo dmesg`); the card may need a reboot. If it is "
             "only slow to start, raise --timeout.",
             SEVERITY_FAIL, true},
        [STATUS_CRASH] = {"driver-crash", "The runtime crashed",
                          "Read the kernel's log (`sudo dmesg`), and check that the runtime suits "
                          "the driver.",
                          SEVERITY_FAIL, true},
        [STATUS_INTERNAL] = {"internal-error", "gpuvet could not do its own part",
                             "If gpuvet runs under ld.so or an emulator, set GPUVET_WORKER to a "
                             "program that starts it.",
                             SEVERITY_WARN, false},
    };
    if (kind == STATUS_OK || kind == STATUS_INTERRUPTED)
        return NULL;
    return rules[kind].id ? &rules[kind] : &rules[STATUS_ERROR];
}

/* One cause that stops several tests is one finding, with each test as evidence. */
static struct finding *finding_for(struct report *report, const char *device,
                                   const struct fault *fault, const struct fault_rule *rule)
{
    bool named = rule->names_call && fault->call;
    char *summary =
        text_format("%s%s%s.", rule->summary, named ? " in " : "", named ? fault->call : "");
    struct finding *found = NULL;
    LIST_EACH (struct finding, finding, report->findings) {
        if (text_equal(finding->summary, summary) && text_equal(finding->device, device))
            found = finding;
    }
    if (!found)
        found = finding_add(report, rule->id, rule->severity, device, rule->fix, "%s", summary);
    free(summary);
    return found;
}

/* `where` is the test or the backend, or NULL. */
static void report_fault(struct report *report, const char *device, const char *where,
                         const struct fault *fault)
{
    const struct fault_rule *rule = rule_for(fault->kind);
    if (!rule)
        return;
    struct finding *finding = finding_for(report, device, fault, rule);
    char *what = fault_describe(fault);
    seen(finding, "%s%s%s", where ? where : "", where ? ": " : "", what);
    if (fault->output)
        seen(finding, "it printed: %s", fault->output);
    free(what);
}

void judge_faults(struct report *report, const struct criteria *criteria,
                  const struct device *device)
{
    (void)criteria;
    if (device->health.lost) /* Whatever then failed follows from that. */
        return;
    LIST_EACH (const struct fault, fault, device->faults)
        report_fault(report, device->id, NULL, fault);
    LIST_EACH (const struct result, result, device->results)
        report_fault(report, device->id, result->test, &result->fault);
}

/*
 * A leftover runtime must not fail a machine that has none of its cards. But when no device was
 * found at all, a hang or a crash is the only lead, and the bus may simply not be visible.
 */
static bool counts(const struct report *report, const struct criteria *criteria,
                   const struct runtime *runtime)
{
    enum status kind = runtime->fault.kind;
    if (kind == STATUS_INTERNAL)
        return true;
    if (report->devices.count == 0)
        return runtime->has_hardware || kind == STATUS_HANG || kind == STATUS_CRASH;
    return runtime->has_hardware && criteria->devices.count == 0;
}

unsigned judge_backends(struct report *report, const struct criteria *criteria, unsigned explained)
{
    LIST_EACH (const struct runtime, runtime, report->backends) {
        unsigned vendors = backend_find(runtime->name)->vendors;
        /* A hang or a crash is worth its own finding, whatever lies behind it. */
        bool echo = runtime->fault.kind == STATUS_ERROR && (vendors & explained);
        if (runtime->status == BACKEND_ERROR && !echo && counts(report, criteria, runtime)) {
            report_fault(report, NULL, runtime->name, &runtime->fault);
            explained |= vendors;
        }
    }
    return explained;
}
