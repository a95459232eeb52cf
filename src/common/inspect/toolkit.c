/* The CUDA toolkit that a build on this machine would use. It is only read, never loaded. */
#include "inspect/inspect.h"

#include "inspect/sysfs.h"
#include "os/file.h"

#include <stdlib.h>
#include <string.h>

/* An install with no headers still has a file such as libcudart.so.12.4.127. */
static int version_of_library(const char *home)
{
    static const char prefix[] = "libcudart.so.";
    int version = 0;
    text_list names = {0};
    sysfs_list(home, "lib64", &names);
    sysfs_list(home, "lib", &names);
    LIST_EACH (char *, name, names) {
        char *rest = NULL;
        long major = text_starts(*name, prefix) ? strtol(*name + strlen(prefix), &rest, 10) : 0;
        long minor = major && *rest == '.' ? strtol(rest + 1, NULL, 10) : -1;
        if (major > 0 && major < 100 && minor >= 0 && minor < 100)
            version = GREATER(version, (int)(1000 * major + 10 * minor));
    }
    text_list_free(&names);
    return version;
}

static int version_at(const char *root, const char *home)
{
    if (!home || !*home)
        return 0;
    char *folder = text_format("%s%s", root, home);
    int64_t stated = sysfs_field(folder, "include/cuda_runtime_api.h", "#define CUDART_VERSION");
    int version = stated > 0 && stated < 100000 ? (int)stated : version_of_library(folder);
    free(folder);
    return version;
}

static char *home_of_nvcc(void)
{
    char *path = os_file_find_program("nvcc");
    if (path)
        text_replace(&path, os_file_resolve(path));
    for (int level = 0; path && level < 2; level++)
        text_replace(&path, os_file_folder(path));
    return path;
}

int inspect_toolkit_version(const char *root)
{
    char *beside_nvcc = home_of_nvcc();
    const char *homes[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), beside_nvcc, "/usr/local/cuda",
                           "/opt/cuda"};
    int version = 0;
    for (size_t i = 0; !version && i < COUNT_OF(homes); i++)
        version = version_at(root, homes[i]);
    free(beside_nvcc);
    return version;
}
