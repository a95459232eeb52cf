/* Opening a saved report, or another tool's log. A complaint is the caller's to free. */
#ifndef GPUVET_COMPARE_LOAD_H
#define GPUVET_COMPARE_LOAD_H

#include "report/report.h"

/* Fills in a zeroed report, which stays zeroed on failure. "-" is stdin. Gives NULL, or why not. */
char *load_file(const char *path, struct report *report);

/* Likewise for a file's bytes, which are followed by a zero. */
char *load_bytes(const char *bytes, size_t count, struct report *report);

#endif
