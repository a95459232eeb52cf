/*
 * A fake libnvidia-ml.so.1, which knows one card at any address. GEN, WIDTH, MAX_GEN and MAX_WIDTH
 * give its link, unsupported if unset. BUSY lists its utilization at each reading in turn.
 * The other settings are named below; one that is unset is unsupported.
 */
#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    INSUFFICIENT_POWER = 8,
    IRQ_ISSUE = 11,
    GPU_IS_LOST = 15
};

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
    if (setting_is("LOST", 0, address))
        return GPU_IS_LOST;
    if (setting_is("UNDERPOWERED", 0, address))
        return INSUFFICIENT_POWER;
    if (setting_is("NO_IRQ", 0, address))
        return IRQ_ISSUE;
    return fake_fault(__func__, 0);
}

EXPORT int nvmlDeviceGetUtilizationRates(const void *device, unsigned *rates)
{
    static int readings;
    fake_require(device, "a device is looked up first");
    rates[0] = rates[1] = (unsigned)setting_number("BUSY", readings++, 0);
    return 0;
}

#define NUMBER_QUERY(name, key)                                  \
    EXPORT int name(const void *device, unsigned *value)         \
    {                                                            \
        fake_require(device, "a device is looked up first");     \
        *value = (unsigned)setting_number(key, 0, 0);            \
        return *value ? fake_fault(__func__, 0) : NOT_SUPPORTED; \
    }

NUMBER_QUERY(nvmlDeviceGetCurrPcieLinkGeneration, "GEN")
NUMBER_QUERY(nvmlDeviceGetCurrPcieLinkWidth, "WIDTH")
NUMBER_QUERY(nvmlDeviceGetMaxPcieLinkGeneration, "MAX_GEN")
NUMBER_QUERY(nvmlDeviceGetGpuMaxPcieLinkGeneration, "CARD_GEN")
NUMBER_QUERY(nvmlDeviceGetVirtualizationMode, "VIRTUALIZATION")
NUMBER_QUERY(nvmlDeviceGetNumaNodeId, "MEMORY_NODE")
NUMBER_QUERY(nvmlDeviceGetMaxPcieLinkWidth, "MAX_WIDTH")
NUMBER_QUERY(nvmlDeviceGetEnforcedPowerLimit, "POWER_LIMIT")
NUMBER_QUERY(nvmlDeviceGetPowerManagementDefaultLimit, "DEFAULT_POWER_LIMIT")
NUMBER_QUERY(nvmlDeviceGetMaxMigDeviceCount, "MIG")
NUMBER_QUERY(nvmlDeviceGetRetiredPagesPendingStatus, "RETIRING")
NUMBER_QUERY(nvmlDeviceGetPowerUsage, "POWER")

static int answer(const void *device, const char *key)
{
    fake_require(device, "a device is looked up first");
    return setting_text(key, 0, NULL) ? 0 : NOT_SUPPORTED;
}

EXPORT int nvmlDeviceGetPcieReplayCounter(const void *device, unsigned *count)
{
    static int readings;
    *count = (unsigned)setting_number("REPLAYS", readings++, 0);
    return answer(device, "REPLAYS");
}

/* CARDS lists addresses, for the settings that have an item for each card. */
static int card_of(const void *device)
{
    for (int card = 0; card < FAKE_MOST_DEVICES; card++) {
        if (setting_is("CARDS", card, device))
            return card;
    }
    return 0;
}

#define TEXT_QUERY(name, key, least_size)                                    \
    EXPORT int name(const void *device, char *text, unsigned size)           \
    {                                                                        \
        fake_require(size >= (least_size), "there is room for the longest"); \
        snprintf(text, size, "%s", setting_text(key, card_of(device), ""));  \
        return answer(device, key);                                          \
    }

TEXT_QUERY(nvmlDeviceGetSerial, "SERIAL", 30)
TEXT_QUERY(nvmlDeviceGetBoardPartNumber, "PART_NUMBER", 80)
TEXT_QUERY(nvmlDeviceGetVbiosVersion, "VBIOS", 32)

static int temperature_readings;

/* TEMPERATURE lists each reading in turn, and HOTTER adds to it for each card. */
EXPORT int nvmlDeviceGetTemperature(const void *device, int sensor, unsigned *degrees)
{
    fake_require(sensor == 0, "the die's is the only temperature");
    *degrees = (unsigned)(setting_number("TEMPERATURE", temperature_readings++, 0) +
                          setting_number("HOTTER", card_of(device), 0));
    return answer(device, "TEMPERATURE");
}

/* Every threshold but those of the slowdown and the memory is far off. */
EXPORT int nvmlDeviceGetTemperatureThreshold(const void *device, int which, unsigned *degrees)
{
    const char *key = which == 2 ? "MEMORY_LIMIT" : "SLOWDOWN";
    *degrees = which == 1 || which == 2 ? (unsigned)(int)setting_number(key, 0, 0) : 500;
    return answer(device, key);
}

/* MARGIN lists the T.Limit that goes with each reading of TEMPERATURE. */
EXPORT int nvmlDeviceGetMarginTemperature(const void *device, int *margin)
{
    fake_require(margin[0] == (1 << 24 | 2 * sizeof(int)), "a struct gives its version");
    margin[1] = (int)setting_number("MARGIN", temperature_readings - 1, 0);
    return answer(device, "MARGIN");
}

/*
 * NVLINK has a letter for each of a card's links: S leads to a switch, a digit to that one of
 * CARDS, z is asleep, - is down, and x is up until the second time that it is read. NVLINK_ERRORS
 * is "CORRECTED RECOVERIES", by which link 0's counters rise at each reading. NVLINK_COUNTERS says
 * how they are asked for: by a call, or as the fields of "hopper" or "blackwell".
 */
static char link_of(const void *device, unsigned link)
{
    const char *links = setting_text("NVLINK", card_of(device), "");
    return links[strnlen(links, link)];
}

EXPORT int nvmlDeviceGetNvLinkState(const void *device, unsigned link, int *active)
{
    static unsigned char readings[FAKE_MOST_DEVICES][64];
    char letter = link_of(device, link);
    *active = 1;
    if (!letter)
        return link < 18 ? NOT_SUPPORTED : INVALID_ARGUMENT;
    *active = letter == 'x' ? readings[card_of(device)][link]++ == 0 : !strchr("-z", letter);
    return fake_fault(__func__, card_of(device));
}

EXPORT int nvmlDeviceGetNvLinkRemoteDeviceType(const void *device, unsigned link, int *type)
{
    char letter = link_of(device, link);
    fake_require(letter && letter != '-', "only a live link has a remote end");
    *type = letter >= '0' && letter <= '9' ? 0 : 2;
    return 0;
}

EXPORT int nvmlDeviceGetNvLinkRemotePciInfo_v2(const void *device, unsigned link, unsigned *pci)
{
    char letter = link_of(device, link), *rest;
    memset(pci, 0xff, 68);
    if (letter < '0' || letter > '9')
        return 0;
    pci[4] = (unsigned)strtoul(setting_text("CARDS", letter - '0', ""), &rest, 16);
    pci[5] = (unsigned)strtoul(rest + 1, NULL, 16);
    pci[6] = 0;
    return 0;
}

static int count_errors(const void *device, unsigned link, bool recoveries, const char *asked_by,
                        unsigned long long *count)
{
    static unsigned readings[FAKE_MOST_DEVICES][2];
    char *rest;
    int card = card_of(device);
    unsigned long rise = strtoul(setting_text("NVLINK_ERRORS", card, "0 0"), &rest, 10);
    *count = 1000;
    if (strcmp(setting_text("NVLINK_COUNTERS", 0, "call"), asked_by) != 0)
        return NOT_SUPPORTED;
    if (link == 0)
        *count += (recoveries ? strtoul(rest, NULL, 10) : rise) * readings[card][recoveries]++;
    return 0;
}

EXPORT int nvmlDeviceGetNvLinkErrorCounter(const void *device, unsigned link, int counter,
                                           unsigned long long *count)
{
    fake_require(link_of(device, link) && counter < 5, "the link and the counter exist");
    return counter == 1 || counter == 2 ? count_errors(device, link, counter == 1, "call", count)
                                        : NOT_SUPPORTED;
}

struct field_value {
    unsigned id, scope;
    long long timestamp, latency;
    int type, result;
    int value, unused;
};

static void answer_link_field(const void *device, struct field_value *field)
{
    unsigned long long value = 0;
    unsigned id = field->id;
    fake_require(link_of(device, field->scope), "a field of links names one");
    field->type = 3;
    field->result = NOT_SUPPORTED;
    if (id == 165) {
        value = link_of(device, field->scope) == 'z' ? 2 : 0;
        field->result = 0;
    } else if (id == 162 || id == 163 || id == 208 || id == 215) {
        field->result = count_errors(device, field->scope, id == 162 || id == 215,
                                     id < 200 ? "hopper" : "blackwell", &value);
    } else {
        fake_require(id == 161, "the field is a known one");
    }
    memcpy((char *)field + offsetof(struct field_value, value), &value, sizeof value);
}

/* The call succeeds whether or not the field does, and a field that fails holds rubbish. */
EXPORT int nvmlDeviceGetFieldValues(const void *device, int count, struct field_value *field)
{
    fake_require(count == 1, "fields are asked for singly");
    if (field->id != 82 && field->id != 194) {
        answer_link_field(device, field);
        return 0;
    }
    const char *key = field->id == 82 ? "MEMORY_TEMPERATURE" : "SLOWDOWN_MARGIN";
    field->type = field->id == 82 ? 1 : 5;
    field->value = (int)setting_number(key, 0, 77);
    field->unused = -1;
    field->result = answer(device, key);
    return 0;
}

EXPORT int nvmlDeviceGetClockInfo(const void *device, int which, unsigned *megahertz)
{
    fake_require(which == 1 || which == 2, "the SMs' clock or the memory's is asked for");
    *megahertz = (unsigned)(which == 1 ? setting_number("CORE_CLOCK", 0, 0)
                                       : setting_number("MEMORY_CLOCK", 0, 0));
    return which == 1 ? answer(device, "CORE_CLOCK") : answer(device, "MEMORY_CLOCK");
}

EXPORT int nvmlDeviceGetCurrentClocksThrottleReasons(const void *device, unsigned long long *bits)
{
    static int readings;
    *bits = (unsigned long long)setting_number("THROTTLE", readings++, 0);
    return answer(device, "THROTTLE");
}

/* CORRECTED lists each reading in turn. Errors of the card's whole life are always many. */
EXPORT int nvmlDeviceGetTotalEccErrors(const void *device, int uncorrected, int lifetime,
                                       unsigned long long *count)
{
    static int readings;
    const char *key = uncorrected ? "ECC" : "CORRECTED";
    *count =
        lifetime ? 1000 : (unsigned long long)setting_number(key, uncorrected ? 0 : readings++, 0);
    return answer(device, key);
}

EXPORT int nvmlDeviceGetRemappedRows(const void *device, unsigned *corrected, unsigned *uncorrected,
                                     unsigned *pending, unsigned *failed)
{
    *corrected = *uncorrected = 2;
    *pending = setting_is("REMAP", 0, "pending");
    *failed = setting_is("REMAP", 0, "failed");
    return answer(device, "REMAP");
}

/* CONFIDENTIAL is off, on, devtools or protected-pcie. */
EXPORT int nvmlSystemGetConfComputeState(unsigned *state)
{
    state[0] = 2;
    state[2] = setting_is("CONFIDENTIAL", 0, "devtools");
    state[1] = state[2] || setting_is("CONFIDENTIAL", 0, "on");
    return setting_text("CONFIDENTIAL", 0, NULL) ? 0 : NOT_SUPPORTED;
}

/* Only the drivers that have protected PCIe answer this. */
EXPORT int nvmlSystemGetConfComputeSettings(unsigned *settings)
{
    fake_require(settings[0] == (1 << 24 | 5 * sizeof(unsigned)), "a struct gives its version");
    if (!setting_is("CONFIDENTIAL", 0, "protected-pcie"))
        return NOT_SUPPORTED;
    settings[4] = 1;
    return nvmlSystemGetConfComputeState(settings + 1);
}

EXPORT int nvmlDeviceGetMigMode(const void *device, unsigned *now, unsigned *pending)
{
    *now = *pending = setting_number("MIG", 0, 0) > 0;
    return answer(device, "MIG");
}

EXPORT int nvmlDeviceGetMigDeviceHandleByIndex(const void *device, unsigned index,
                                               const void **instance)
{
    *instance = device;
    return index < setting_number("INSTANCES", 0, 0) ? 0 : NOT_FOUND;
}

struct process_info {
    unsigned pid;
    unsigned long long bytes;
};

/* The setting is "PID:BYTES PID:BYTES ...". */
static int list_processes(const char *key, unsigned *count, struct process_info *list)
{
    char *at = (char *)setting_text(key, 0, "");
    unsigned room = *count;
    for (*count = 0; *at; ++*count) {
        fake_require(*count < room, "there is room for every process");
        list[*count].pid = (unsigned)strtoul(at, &at, 10);
        list[*count].bytes = (unsigned long long)strtoll(at + 1, &at, 10);
    }
    return 0;
}

/* PROCESSES is how many there are, for a caller that only counts. */
EXPORT int nvmlDeviceGetComputeRunningProcesses(const void *device, unsigned *count,
                                                struct process_info *list)
{
    fake_require(device && (list || *count == 0), "room is not promised without a list");
    if (list)
        return list_processes("COMPUTING", count, list);
    *count = (unsigned)setting_number("PROCESSES", 0, 0);
    return *count ? INSUFFICIENT_SIZE : 0;
}

EXPORT int nvmlDeviceGetGraphicsRunningProcesses(const void *device, unsigned *count,
                                                 struct process_info *list)
{
    fake_require(device && list, "a device is looked up first");
    return list_processes("DRAWING", count, list);
}
