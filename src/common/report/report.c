#include "report/report.h"

#include "report/pcie.h"

#include <stdlib.h>

const char *vendor_brand(enum vendor vendor)
{
    static const char *const brands[] = {
        [VENDOR_OTHER] = "Other", [VENDOR_NVIDIA] = "NVIDIA", [VENDOR_HYGON] = "Hygon",
        [VENDOR_AMD] = "AMD",     [VENDOR_INTEL] = "Intel",   [VENDOR_CPU] = "CPU",
    };
    return brands[vendor];
}

char *fault_describe(const struct fault *fault)
{
    const char *message = fault->message ? fault->message : status_names[fault->kind];
    return fault->call ? text_format("%s %s", fault->call, message) : text_copy(message);
}

struct result *device_result(const struct device *device, const char *test)
{
    LIST_EACH (struct result, result, device->results) {
        if (text_equal(result->test, test))
            return result;
    }
    return NULL;
}

bool device_is_named(const struct device *device, const char *name)
{
    const char *uuid = property_text(device->properties, PROP_UUID);
    char *pci = pci_normalize(name);
    bool named = text_equal_any_case(device->id, name) || text_equal(device->pci, pci) ||
                 text_equal_any_case(uuid, name) ||
                 text_equal_any_case(uuid, phrase_format("GPU-%s", name).at);
    free(pci);
    return named;
}

bool device_is_gpu(const struct device *device)
{
    return device->vendor != VENDOR_CPU;
}

bool device_was_measured(const struct device *device)
{
    LIST_EACH (const struct result, result, device->results) {
        if (result->status == RESULT_OK)
            return true;
    }
    return false;
}

bool device_has_failed(const struct device *device)
{
    LIST_EACH (const struct fault, fault, device->faults) {
        if (fault->kind != STATUS_BUSY)
            return true;
    }
    LIST_EACH (const struct result, result, device->results) {
        if (result->status == RESULT_FAILED)
            return true;
    }
    return false;
}

bool report_is_query(const struct report *report)
{
    return text_equal(report->command, "query");
}
