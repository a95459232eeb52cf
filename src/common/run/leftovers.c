#include "run/leftovers.h"

#include "backend.h"
#include "report/pcie.h"

/* Without their own runtime these are broken, whatever else can drive them. */
#define FOR_COMPUTE (VENDOR_BIT(VENDOR_NVIDIA) | VENDOR_BIT(VENDOR_HYGON))

/* The VENDOR_BITs whose cards are a native backend's to list, or to be blamed for. */
static unsigned claimed_vendors(const struct report *report)
{
    unsigned claimed = FOR_COMPUTE;
    LIST_EACH (const struct runtime, runtime, report->backends) {
        if (runtime->library || runtime->status != BACKEND_ABSENT)
            claimed |= backend_find(runtime->name)->vendors;
    }
    return claimed;
}

bool leftovers_may_exist(const struct report *report)
{
    unsigned present = host_vendors(&report->host), claimed = claimed_vendors(report);
    /* No other card's PASS may stand in for an install that does not work at all. */
    if (report->devices.count == 0 && (present & claimed))
        return false;
    return !present || (present & ~claimed) || report->host.system.other_accelerator;
}

bool leftovers_are_twins(const struct device *a, const struct device *b)
{
    const char *platform = property_text(a->properties, PROP_PLATFORM),
               *other = property_text(b->properties, PROP_PLATFORM);
    return platform && other && !text_equal(platform, other) &&
           (a->pci && b->pci ? pci_same_card(a->pci, b->pci) : text_equal(a->name, b->name));
}

bool leftovers_include(const struct report *report, const struct device *device)
{
    /* One that could not even be described may be anybody's. */
    if (!device->name || !device_is_gpu(device) ||
        (claimed_vendors(report) & VENDOR_BIT(device->vendor)))
        return false;
    LIST_EACH (const struct card, card, report->host.cards) {
        if (card->hidden_by && pci_same_card(card->pci, device->pci))
            return false;
    }
    /* Of twins, one with an address is kept, or else the first. */
    LIST_EACH (const struct device, other, report->devices) {
        bool better = !other->pci != !device->pci ? other->pci != NULL : other < device;
        if (better && leftovers_are_twins(device, other))
            return false;
    }
    return true;
}
