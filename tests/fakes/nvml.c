/*
 * A fake libnvidia-ml.so.1, which knows one card at any address. GEN, WIDTH, MAX_GEN and MAX_WIDTH
 * give its link, unsupported if unset. BUSY lists its utilization at each reading in turn.
 */
#include "settings.h"

#include <stdio.h>

enum { NOT_SUPPORTED = 3 };

EXPORT int nvmlInit_v2(void)
{
    return fake_fault(__func__, 0);
}

EXPORT int nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    snprintf(version, size, "580.0.1");
    return 0;
}

EXPORT int nvmlDeviceGetHandleByPciBusId_v2(const char *address, const void **device)
{
    *device = address;
    return fake_fault(__func__, 0);
}

EXPORT int nvmlDeviceGetUtilizationRates(const void *device, unsigned *rates)
{
    static int readings;
    fake_require(device, "a device is looked up first");
    rates[0] = rates[1] = (unsigned)setting_number("BUSY", readings++, 0);
    return 0;
}

#define LINK_QUERY(name, key)                                    \
    EXPORT int name(const void *device, unsigned *value)         \
    {                                                            \
        fake_require(device, "a device is looked up first");     \
        *value = (unsigned)setting_number(key, 0, 0);            \
        return *value ? fake_fault(__func__, 0) : NOT_SUPPORTED; \
    }

LINK_QUERY(nvmlDeviceGetCurrPcieLinkGeneration, "GEN")
LINK_QUERY(nvmlDeviceGetCurrPcieLinkWidth, "WIDTH")
LINK_QUERY(nvmlDeviceGetMaxPcieLinkGeneration, "MAX_GEN")
LINK_QUERY(nvmlDeviceGetMaxPcieLinkWidth, "MAX_WIDTH")
