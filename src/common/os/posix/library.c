#include "os/library.h"

#include "os/file.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

enum status os_library_open(const char *name, void **library, const char **why)
{
    *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (*library)
        return STATUS_OK;

    /* The message starts with the file at fault, which may be one that `name` depends on. */
    *why = dlerror();
    bool missing = text_starts(*why, name) && (*why)[strlen(name)] == ':' &&
                   text_contains(*why, "No such file");
    return missing ? STATUS_ABSENT : STATUS_ERROR;
}

void *os_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

char *os_library_path(void *library)
{
    struct link_map *map;
    return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? os_file_resolve(map->l_name) : NULL;
}
