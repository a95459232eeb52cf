#include "cuda/driver.h"

#include "os/library.h"
#include "os/process.h"

struct cuda_api cuda_api;
enum vendor cuda_vendor;

static enum status status_of(cuda_result result)
{
    switch (result) {
    case CUDA_OUT_OF_MEMORY:
        return STATUS_NO_MEMORY;
    case CUDA_NO_DEVICE:
        return STATUS_ABSENT;
    default:
        return STATUS_ERROR;
    }
}

enum status cuda_check(cuda_result result)
{
    if (result == 0)
        return STATUS_OK;

    /* The stub fails every call, this one too, and leaves its output unset. */
    const char *meaning = NULL;
    if (result == CUDA_STUB_LIBRARY)
        meaning = "this is the toolkit's stub library, not a driver";
    else if (cuda_api.cuGetErrorString && cuda_api.cuGetErrorString(result, &meaning) != 0)
        meaning = NULL;
    return call_returned(status_of(result), (int)result, meaning);
}

enum status cuda_load(unsigned present, struct runtime *runtime)
{
    /* Never the plain libcuda.so, which is as often the stub as the driver. */
    static const char *const names[] = {"libcuda.so.1", NULL};
    static const struct symbol symbols[] = {CUDA_FUNCTIONS(LOADER_SYMBOL)};
    (void)present;
    os_process_default("CUDA_CACHE_DISABLE", "1"); /* or compiling leaves files in ~/.nv */

    struct search search = {.tried = &runtime->tried};
    text_list_add(&runtime->tried, "%s on the loader's path", names[0]);
    loader_try(&search, NULL, names);
    TRY(loader_finish(&search, "libcuda.so.1 was not found"));

    runtime->library = os_library_path(search.library);
    bool in_dtk =
        text_contains(runtime->library, "/dtk/") || text_contains(runtime->library, "/dtk-");
    cuda_vendor = in_dtk ? VENDOR_HYGON : VENDOR_NVIDIA;
    return loader_bind(search.library, "", symbols, COUNT_OF(symbols), &cuda_api);
}

enum status cuda_count(int *devices)
{
    TRY(CU(cuInit, 0));
    return CU(cuDeviceGetCount, devices);
}
