/* What NVML knows and the driver API does not. Cards are found by address, never by index. */
#include "cuda/driver.h"

#include "cuda/nvml_abi.h"

static struct {
    NVML_FUNCTIONS(LOADER_POINTER)
} nvml;

/* Whether the function exists and succeeded. */
#define ASK(name, ...) (nvml.name && (call_announce(#name), nvml.name(__VA_ARGS__) == 0))

static enum status start(void)
{
    static const char *const names[] = {"libnvidia-ml.so.1", NULL};
    static const struct symbol symbols[] = {NVML_FUNCTIONS(LOADER_SYMBOL)};
    static bool started;
    if (started)
        return STATUS_OK;

    struct search search = {0};
    loader_try(&search, NULL, names);
    TRY(loader_finish(&search, "libnvidia-ml.so.1 was not found"));
    TRY(loader_bind(search.library, "", symbols, COUNT_OF(symbols), &nvml));
    call_announce("nvmlInit_v2");
    nvml_result result = nvml.nvmlInit_v2();
    started = result == 0;
    return started ? STATUS_OK : call_returned(STATUS_ERROR, (int)result, NULL);
}

enum status cuda_monitor(const char *pci, struct telemetry *telemetry)
{
    char version[96] = "";
    unsigned utilization[2], value;
    nvml_device device;

    TRY(start());
    if (ASK(nvmlSystemGetDriverVersion, version, sizeof version - 1))
        telemetry->driver_version = text_copy(version);
    if (!ASK(nvmlDeviceGetHandleByPciBusId_v2, pci, &device))
        return STATUS_OK;

    if (ASK(nvmlDeviceGetUtilizationRates, device, (nvml_utilization)utilization))
        telemetry->busy_percent = utilization[0];
    if (ASK(nvmlDeviceGetCurrPcieLinkGeneration, device, &value))
        telemetry->hop.gen = value;
    if (ASK(nvmlDeviceGetCurrPcieLinkWidth, device, &value))
        telemetry->hop.width = value;
    if (ASK(nvmlDeviceGetMaxPcieLinkGeneration, device, &value))
        telemetry->hop.child_max_gen = value;
    if (ASK(nvmlDeviceGetMaxPcieLinkWidth, device, &value))
        telemetry->hop.child_max_width = value;
    return STATUS_OK;
}
