/* The one place where the frontend meets the backends. */
#include "backend.h"

extern const struct backend cuda_backend, hip_backend, cpu_backend;

const struct backend *const backends[] = {&cuda_backend, &hip_backend, &cpu_backend, NULL};

const struct backend *backend_find(const char *name)
{
    for (const struct backend *const *backend = backends; *backend; backend++) {
        if (text_equal_any_case((*backend)->name, name))
            return *backend;
    }
    return NULL;
}

bool backend_is_for_gpus(const struct backend *backend)
{
    return backend->vendors != VENDOR_BIT(VENDOR_CPU);
}
