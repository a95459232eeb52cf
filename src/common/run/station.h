/* One backend's workers, which are started again whenever one is needed and none is alive. */
#ifndef GPUVET_RUN_STATION_H
#define GPUVET_RUN_STATION_H

#include "run/run.h"
#include "worker/worker.h"

struct station {
    const struct backend *backend;
    unsigned present; /* as backend->load takes it */
    int device_count;
    struct worker worker;
    struct worker monitor;      /* apart, so that its crash costs no measurement */
    bool lost;                  /* the runtime would not start again */
    struct fault monitor_fault; /* once set, it is not asked again */
};

/* One run's state, shared by the files of this layer. */
struct run {
    const struct plan *plan;
    struct report *report;
    double start;
    LIST(struct station) stations; /* in step with report->backends */
};

/* Makes sure of a worker whose runtime has started. `runtime` gets the library and the fault. */
enum status station_start(struct station *station, struct runtime *runtime);

/* The same for a device's sake: a failure becomes one of its faults, and loses the station. */
enum status station_resume(struct station *station, struct device *device);

/* Takes the fault, as one of the device's, and ends the worker. */
void station_blame(struct station *station, struct device *device, struct fault *fault);

/* Sends a request; a failure becomes one of the device's faults. `reply` may be NULL. */
enum status station_call(struct station *station, struct device *device, json_t *request,
                         json_t **reply);

/* Leaves `telemetry` zeroed if the backend has no monitor, or it does not answer. */
void station_monitor(struct station *station, const char *pci, bool thorough,
                     struct telemetry *telemetry);

void station_stop(struct station *station);

struct station *run_station_of(const struct run *run, const struct device *device);
int device_ordinal(const struct device *device);
void run_progress(const struct run *run, const char *subject, const char *activity);

/* discover.c: lists and describes the devices, each once. */
void run_discover(struct run *run);
/* Keeps those that the plan names. Gives NULL, or a complaint of a name that is unknown. */
char *run_choose(struct run *run);

/* observe.c: what is read of a card from outside its worker. */
void run_observe_idle(const struct run *run, struct device *device);
void run_observe_load(const struct run *run, struct device *device, enum path path);
/* After the tests: turns the counters that run_observe_idle read into increases. */
void run_observe_wear(const struct run *run, struct device *device);
/* The health of cards that no runtime lists, which may say why. */
void run_observe_unlisted(const struct run *run);
/* Gives earlier work a moment to fall below `percent`, and records what remains. */
void run_observe_busy(const struct run *run, struct device *device, int percent);
/* examine.c */
void run_examine(const struct run *run);

#endif
