#include "run/station.h"

#include "inspect/inspect.h"
#include "os/clock.h"
#include "os/console.h"

#include <stdlib.h>
#include <time.h>

static char *timestamp(void)
{
    char text[32];
    time_t now = time(NULL);
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    return text_copy(text);
}

/* One low reading must not drain a healthy node, so what looks slow is measured again. */
static void measure_suspects(const struct run *run)
{
    struct report *report = run->report;
    judge_ceilings(report);
    LIST_EACH (struct device, device, report->devices) {
        bool again[TEST_COUNT] = {false}, any = false;
        LIST_EACH (const struct result, result, device->results) {
            if (result->attempts == 1 &&
                judge_is_suspect(report, &run->plan->criteria, device, result))
                any = again[test_find(result->test) - tests] = true;
        }
        if (any && !os_console_interrupted()) {
            run_observe_busy(run, device, DISTURBED_PERCENT);
            run_exercise(run, device, again);
        }
    }
}

static void measure_all(const struct run *run)
{
    /* One card at a time, as cards may share an uplink. */
    LIST_EACH (struct device, device, run->report->devices) {
        run_observe_busy(run, device, BUSY_PERCENT);
        run_exercise(run, device, run->plan->tests);
    }
    /* Twice, since a card that recovers raises the mark for its siblings. */
    measure_suspects(run);
    measure_suspects(run);
}

char *run_plan(const struct plan *plan, struct report *report)
{
    struct run run = {plan, report, {0}};
    double start = os_clock_now();
    report->schema = text_copy(REPORT_SCHEMA);
    report->version = text_copy(GPUVET_VERSION);
    report->command = text_copy(plan->query ? "query" : "check");
    report->created = timestamp();
    report->label = text_copy(plan->label);
    inspect_host(plan->root, &report->host);

    char *complaint = run_discover(&run);
    if (!complaint) {
        LIST_EACH (struct device, device, report->devices)
            run_observe_idle(&run, device);
        if (!plan->query)
            measure_all(&run);
    }
    report->interrupted = os_console_interrupted();
    LIST_EACH (struct station, station, run.stations)
        station_stop(station);
    free(run.stations.at);

    report->seconds = os_clock_now() - start;
    judge_report(report, &plan->criteria);
    return complaint;
}
