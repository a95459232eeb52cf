/* Shared libraries. None is ever unloaded: vendor runtimes crash at exit if they are. */
#ifndef GPUVET_OS_LIBRARY_H
#define GPUVET_OS_LIBRARY_H

#include "base/status.h"

/*
 * Opens a library by name, through the system's search, or by path. ABSENT means that there is no
 * such file; ERROR, that there is one and it cannot be loaded. Either way *why is the loader's
 * message, valid until the next call. On Windows the search is System32 and then PATH: never the
 * current folder.
 */
enum status os_library_open(const char *name, void **library, const char **why);

/* The one folder that a driver's library may come from, or NULL for the system's search. */
const char *os_library_driver_folder(void);

/* The file that such a message says is missing, or NULL. The caller frees it. */
char *os_library_missing_file(const char *why);

void *os_library_symbol(void *library, const char *name);

/* The file that was loaded, with links resolved. The caller frees it. */
char *os_library_path(void *library);

#endif
