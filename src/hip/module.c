/*
 * Where HIP kernels come from. They are always compiled on the node: Hygon's targets are unknown to
 * any compiler but Hygon's.
 */
#include "hip/runtime.h"

#include "kernel/embedded.h"
#include "os/file.h"
#include "os/library.h"
#include "os/process.h"
#include "vendor/rtc.h"

#include <stdlib.h>
#include <string.h>

enum { FROM_HIPRTC, FROM_HIPRTC_PLAIN, FROM_HIPCC };

const char *const hip_kernel_sources[] = {
    [FROM_HIPRTC] = "hiprtc",
    [FROM_HIPRTC_PLAIN] = "hiprtc, without the target's features",
    [FROM_HIPCC] = "hipcc",
    NULL,
};

/* Only the runtime's own hiprtc will do: another install's emits code that this one may refuse. */
static enum status find_hiprtc(void **library)
{
    static const char *const names[] = {"libhiprtc.so", "libhiprtc.so.7", "libhiprtc.so.6",
                                        "libhiprtc.so.5", NULL};
    static const char *const beside[] = {".", NULL}, *const above[] = {"../../lib", NULL};
    struct search search = {0};
    loader_try_under(&search, hip_install.folder, beside, names);
    if (hip_install.vendor == VENDOR_HYGON) /* Its runtime is in hip/lib, and hiprtc in lib. */
        loader_try_under(&search, hip_install.folder, above, names);
    if (!search.library && os_library_symbol(hip_install.library, "hiprtcCreateProgram"))
        search.library = hip_install.library;
    *library = search.library;
    return loader_finish(&search, "libhiprtc was not found beside the runtime");
}

static enum status compile_with_hiprtc(const char *target, struct text *code)
{
    struct rtc_job job = {NULL, "hiprtc", "Code", hip_source.bytes, target};
    TRY(find_hiprtc(&job.library));
    return rtc_compile(&job, code);
}

/* The runtime's own, else the first on PATH. */
static char *find_hipcc(void)
{
    static const char *const places[] = {"../bin", "../../bin"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path = text_format("%s/%s/hipcc", hip_install.folder, places[i]);
        if (os_file_exists(path))
            return path;
        free(path);
    }
    return text_copy("hipcc");
}

static enum status run_hipcc(const char *folder, const char *target, struct text *code)
{
    char *hipcc = find_hipcc();
    char *source = text_format("%s/kernels.cpp", folder);
    char *object = text_format("%s/kernels.co", folder);
    char *log = text_format("%s/log", folder);
    struct phrase option = phrase_format("--offload-arch=%s", target);
    const char *const command[] = {hipcc, "--genco", "-O3", option.at, "-o", object, source, NULL};
    enum status status = STATUS_OK;

    call_announce("hipcc");
    int error = os_file_replace(source, hip_source.bytes, hip_source.count);
    int answer = error ? 0 : os_process_run(command, log);
    if (error) {
        status = call_fail(STATUS_ERROR, "cannot write %s: %s", source, strerror(error));
    } else if (answer < 0) {
        status = call_fail(STATUS_ABSENT, "%s could not be run", hipcc);
    } else if (answer > 0 || !os_file_read(object, 64 * MIB, code)) {
        struct text printed = {0};
        os_file_read(log, 64 * KIB, &printed);
        char *complaint = rtc_complaint(printed.at);
        status = call_returned(STATUS_ERROR, answer, complaint);
        free(complaint);
        free(printed.at);
    }
    free(log);
    free(object);
    free(source);
    free(hipcc);
    return status;
}

static enum status compile_with_hipcc(const char *target, struct text *code)
{
    char *folder = os_file_make_scratch();
    if (!folder)
        return call_fail(STATUS_ERROR, "there is no folder for temporary files");
    enum status status = run_hipcc(folder, target, code);
    os_file_remove_scratch(folder);
    free(folder);
    return status;
}

enum status hip_build_kernels(unsigned source, const char *target, struct text *image)
{
    if (!target)
        return call_fail(STATUS_UNSUPPORTED, "the card's target is unknown");
    struct phrase plain = phrase_format("%.*s", (int)strcspn(target, ":"), target);
    if (source == FROM_HIPRTC)
        return compile_with_hiprtc(target, image);
    if (source == FROM_HIPCC)
        return compile_with_hipcc(plain.at, image);
    if (text_equal(plain.at, target))
        return call_fail(STATUS_UNSUPPORTED, "the target has none");
    return compile_with_hiprtc(plain.at, image);
}
