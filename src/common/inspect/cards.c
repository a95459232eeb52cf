/* The GPUs on the PCI bus, and which of them this process is not meant to see. */
#include "inspect/inspect.h"

#include "inspect/sysfs.h"
#include "os/file.h"

#include <errno.h>
#include <stdlib.h>

/*
 * A vendor alone proves nothing: a Hygon host has hundreds of 1d94 bridges. Nor does a class: a
 * server's management chip is a display, and Intel's crypto engines are co-processors.
 */
static const struct {
    int64_t id;
    enum vendor vendor;
    int64_t classes[3]; /* base class, or base class and subclass */
    const char *variables[4];
} makers[] = {
    {0x10de, VENDOR_NVIDIA, {0x03}, {"CUDA_VISIBLE_DEVICES"}},
    {0x1d94,
     VENDOR_HYGON,
     {0x03, 0x12, 0x0b40},
     {"HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES",
      "HCU_VISIBLE_DEVICES"}},
    {0x1002,
     VENDOR_AMD,
     {0x03, 0x12},
     {"HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}},
    {0x8086, VENDOR_INTEL, {0x03}, {NULL}},
};

/* The row of `makers`, or -1 if the device is no GPU. */
static int find_maker(const char *folder)
{
    int64_t vendor = sysfs_number(folder, "vendor");
    for (int row = 0; row < (int)COUNT_OF(makers); row++) {
        int64_t code = makers[row].id == vendor ? sysfs_number(folder, "class") : -1;
        for (size_t i = 0; code >= 0 && i < COUNT_OF(makers[row].classes); i++) {
            int64_t wanted = makers[row].classes[i];
            if (wanted && wanted == code >> (wanted > 0xff ? 8 : 16))
                return row;
        }
    }
    return -1;
}

/* The device node through which the card is reached, or NULL. */
static char *find_node(const char *root, const char *folder, const struct card *card)
{
    if (card->vendor == VENDOR_NVIDIA) {
        struct phrase about = phrase_format("proc/driver/nvidia/gpus/%s/information", card->pci);
        int64_t minor = sysfs_field(root, about.at, "Device Minor");
        return minor < 0 ? NULL : text_format("%s/dev/nvidia%d", root, (int)minor);
    }
    char *node = NULL;
    text_list names = {0};
    sysfs_list(folder, "drm", &names);
    LIST_EACH (char *, name, names) {
        if (text_starts(*name, "renderD"))
            text_replace(&node, text_format("%s/dev/dri/%s", root, *name));
    }
    text_list_free(&names);
    return node;
}

static bool has_device_cgroup(const char *root)
{
    static const char list[] = "sys/fs/cgroup/devices/devices.list";
    return (sysfs_exists(root, list) && !sysfs_contains(root, list, "a *:* rwm")) ||
           sysfs_contains(root, "proc/self/cgroup", "slurm");
}

/* sysfs shows every card of the host, whichever of them a container or a job was given. */
static const char *confinement(const char *root, const char *folder, const struct host *host,
                               const struct card *card)
{
    char *node = find_node(root, folder, card);
    int error = node ? os_file_access(node) : ENOENT;
    free(node);
    if (error == EPERM)
        return "cgroup";
    if (error != ENOENT)
        return NULL; /* It was given to this process, so a runtime should list it. */
    if (host->container)
        return "container";
    return has_device_cgroup(root) ? "cgroup" : NULL;
}

static const char *hidden_by(const char *root, const char *folder, const struct host *host,
                             const struct card *card, const char *const *variables)
{
    if (text_starts(card->driver, "vfio") || text_equal(card->driver, "pci-stub") ||
        text_equal(card->driver, "pciback"))
        return card->driver;
    for (size_t i = 0; i < COUNT_OF(makers[0].variables) && variables[i]; i++) {
        if (getenv(variables[i]))
            return variables[i];
    }
    return confinement(root, folder, host, card);
}

void inspect_cards(const char *root, struct host *host)
{
    text_list addresses = {0};
    sysfs_list(root, "sys/bus/pci/devices", &addresses);
    LIST_EACH (char *, address, addresses) {
        char *folder = sysfs_pci_folder(root, *address);
        int row = find_maker(folder);
        /* A virtual function is a slice of a card that is counted already. */
        if (row >= 0 && !sysfs_exists(folder, "physfn")) {
            struct card *card = LIST_ADD(host->cards);
            card->pci = text_copy(*address);
            card->vendor = makers[row].vendor;
            card->model = text_format("%04x:%04x", (unsigned)makers[row].id,
                                      (unsigned)sysfs_number(folder, "device") & 0xffffU);
            card->driver = sysfs_link_name(folder, "driver");
            card->hidden_by = text_copy(hidden_by(root, folder, host, card, makers[row].variables));
        }
        free(folder);
    }
    text_list_free(&addresses);
}
