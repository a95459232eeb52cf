/* Where CUDA kernels come from. */
#include "cuda/driver.h"

#include "kernel/embedded.h"
#include "vendor/rtc.h"

#include <stdlib.h>

enum { FROM_NVCC, FROM_PTX, FROM_NVRTC };

const char *const cuda_kernel_sources[] = {
    [FROM_NVCC] = "built-in nvcc image",
    [FROM_PTX] = "built-in PTX 6.0",
    [FROM_NVRTC] = "NVRTC",
    NULL,
};

static enum status load_embedded(const struct embedded *image, const char *compiler,
                                 cuda_module *module)
{
    if (image->count == 0)
        return call_fail(STATUS_ABSENT, "gpuvet was built without %s", compiler);
    return CU(cuModuleLoadData, module, image->bytes);
}

static enum status find_nvrtc(void **library)
{
    static const char *const names[] = {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12",
                                        "libnvrtc.so.11.2", NULL};
    static const char *const folders[] = {"lib64", "lib", NULL};
    struct search search = {0};
    loader_try(&search, NULL, names);
    loader_try_under(&search, getenv("CUDA_HOME"), folders, names);
    loader_try_under(&search, getenv("CUDA_PATH"), folders, names);
    loader_try_under(&search, "/usr/local/cuda", folders, names);
    *library = search.library;
    return loader_finish(&search, "libnvrtc was not found");
}

/* A cubin, because NVRTC's PTX may be newer than the driver can compile. */
static enum status load_compiled(const char *target, cuda_module *module)
{
    struct rtc_job job = {NULL, "nvrtc", "CUBIN", cuda_source.bytes, target};
    struct text cubin = {0};
    if (!target)
        return call_fail(STATUS_UNSUPPORTED, "the compute capability is unknown");
    TRY(find_nvrtc(&job.library));
    enum status status = rtc_compile(&job, &cubin);
    if (status == STATUS_OK)
        status = CU(cuModuleLoadData, module, cubin.at);
    free(cubin.at);
    return status;
}

enum status cuda_load_module(unsigned source, const char *target, cuda_module *module)
{
    switch (source) {
    case FROM_NVCC:
        return load_embedded(&cuda_fatbin, "nvcc", module);
    case FROM_PTX:
        return load_embedded(&cuda_ptx, "clang", module);
    default:
        return load_compiled(target, module);
    }
}
