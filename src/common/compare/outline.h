/* Cutting a report's JSON down to what a fleet is compared by, since parsing is nearly all the
 * cost. */
#ifndef GPUVET_COMPARE_OUTLINE_H
#define GPUVET_COMPARE_OUTLINE_H

/* JSON that is broken outside what is dropped stays broken. The caller frees it. */
char *outline_json(const char *json);

#endif
