/* Watching a card from outside its worker: through sysfs, and through the backend's monitor. */
#include "run/station.h"

#include "inspect/inspect.h"
#include "os/clock.h"
#include "os/console.h"
#include "worker/protocol.h"

#include <stdlib.h>

/* NVML averages over as much as a second, so work that has just ended still shows. */
static const double settling_time = 1.5, settling_step = 0.1;

static bool has_link(const struct device *device)
{
    return device->pci && !property_flag(device->properties, PROP_INTEGRATED);
}

/* The monitor knows the card's own end of the link, where sysfs knows nothing. */
static void ask_monitor_for_link(const struct run *run, struct device *device)
{
    struct link *link = &device->link;
    struct telemetry telemetry = {0};
    station_monitor(run_station_of(run, device), device, &telemetry);
    if (pcie_rate(hop_state(&telemetry.hop)) > 0) {
        if (link->hops.count == 0)
            LIST_ADD(link->hops)->child = text_copy(device->pci);
        struct hop *hop = &link->hops.at[link->hops.count - 1];
        hop->child_max_gen = telemetry.hop.child_max_gen;
        hop->child_max_width = telemetry.hop.child_max_width;
        hop_observe(hop, hop_state(&telemetry.hop));
        link->doubt = link->doubt ? link->doubt : DOUBT_UNSEEN;
    }
    record_clear(&telemetry_record, &telemetry);
}

static void sample_link(const struct run *run, struct device *device)
{
    if (!inspect_link_state(run->plan->root, device))
        ask_monitor_for_link(run, device);
    link_summarize(&device->link);
}

void run_observe_idle(const struct run *run, struct device *device)
{
    if (!property_value(device->properties, PROP_DRIVER_VERSION)) {
        struct telemetry telemetry = {0};
        station_monitor(run_station_of(run, device), device, &telemetry);
        property_set_text(device->properties, PROP_DRIVER_VERSION, telemetry.driver_version);
        record_clear(&telemetry_record, &telemetry);
    }
    if (has_link(device)) {
        inspect_link(run->plan->root, &run->report->host, device);
        sample_link(run, device);
    }
}

void run_observe_load(const struct run *run, struct device *device)
{
    struct link *link = &device->link;
    if (link->hops.count == 0) /* Nothing was found at rest, or nothing was looked for. */
        return;
    /* A link can be better at rest: one that fails under traffic retrains downwards. */
    if (!link->under_load) {
        LIST_EACH (struct hop, hop, link->hops)
            hop->gen = hop->width = 0;
        link->gen = link->width = 0;
    }
    sample_link(run, device);
    link->under_load = link->gen > 0;
}

static int64_t read_busy(const struct run *run, const struct device *device)
{
    struct telemetry telemetry = {0};
    station_monitor(run_station_of(run, device), device, &telemetry);
    int64_t percent = telemetry.busy_percent;
    record_clear(&telemetry_record, &telemetry);
    return percent ? percent : inspect_busy_percent(run->plan->root, device);
}

void run_observe_busy(const struct run *run, struct device *device, int percent)
{
    double deadline = os_clock_now() + settling_time;
    device->busy_percent = read_busy(run, device);
    while (device->busy_percent >= percent && os_clock_now() < deadline &&
           !os_console_interrupted()) {
        os_clock_sleep(settling_step);
        device->busy_percent = read_busy(run, device);
    }
}
