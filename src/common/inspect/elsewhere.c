/* Where a library may be installed although the loader does not look there. */
#include "inspect/inspect.h"

#include "os/file.h"

#include <stdlib.h>
#include <string.h>

/* Does nothing once something has been found. */
static void look(const char *root, const char *prefix, const char *folders, const char *file,
                 text_list *found)
{
    if (!prefix || !*prefix || found->count)
        return;
    char *start = text_format("%s%s", root, prefix), *pattern = text_format("%s/%s", folders, file);
    os_file_glob(start, pattern, found);
    LIST_EACH (char *, path, *found)
        text_replace(path, text_copy(*path + strlen(root)));
    free(pattern);
    free(start);
}

static void look_in_prefix(const char *root, const char *prefix, const char *file, text_list *found)
{
    static const char *const folders[] = {
        "/lib64",
        "/lib",
        "/hip/lib",
        "/targets/*/lib",
        "/cuda*/lib64",
        "/cudnn*/lib*",
        "/TensorRT*/lib",
        "/lib*/python3*/*-packages/nvidia/*/lib",
        "/lib*/python3*/*-packages/tensorrt_libs",
        "/lib*/python3*/*-packages/torch/lib",
        "/.local/lib/python3*/site-packages/nvidia/*/lib",
    };
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        look(root, prefix, folders[i], file, found);
}

char *inspect_library_elsewhere(const char *root, const struct system *system, const char *file)
{
    static const char *const variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH",
                                            "HOME"};
    static const char *const prefixes[] = {"/usr/local", "/opt", "/opt/conda", "/usr"};
    text_list found = {0};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        look_in_prefix(root, getenv(variables[i]), file, &found);
        look_in_prefix("", getenv(variables[i]), file, &found);
    }
    LIST_EACH (const struct toolkit, toolkit, system->toolkits)
        look_in_prefix(root, toolkit->path, file, &found);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        look_in_prefix(root, prefixes[i], file, &found);

    /* The names are sorted, so the last is the newest, with its whole version. */
    char *path = found.count ? text_copy(found.at[found.count - 1]) : NULL;
    text_list_free(&found);
    return path;
}
