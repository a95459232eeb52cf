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

static enum status take_embedded(const struct embedded *embedded, const char *compiler,
                                 struct text *image)
{
    if (embedded->count == 0)
        return call_fail(STATUS_ABSENT, "gpuvet was built without %s", compiler);
    text_add_bytes(image, embedded->bytes, embedded->count);
    return STATUS_OK;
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
static enum status compile(const char *target, struct text *image)
{
    struct rtc_job job = {NULL, "nvrtc", "CUBIN", cuda_source.bytes, target};
    if (!target)
        return call_fail(STATUS_UNSUPPORTED, "the compute capability is unknown");
    TRY(find_nvrtc(&job.library));
    return rtc_compile(&job, image);
}

enum status cuda_build_kernels(unsigned source, const char *target, struct text *image)
{
    switch (source) {
    case FROM_NVCC:
        return take_embedded(&cuda_fatbin, "nvcc", image);
    case FROM_PTX:
        return take_embedded(&cuda_ptx, "clang", image);
    default:
        return compile(target, image);
    }
}
