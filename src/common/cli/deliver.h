/* Where the report goes, and the progress line. */
#ifndef GPUVET_CLI_DELIVER_H
#define GPUVET_CLI_DELIVER_H

#include "cli/options.h"

/* Writes the report to each file and to stdout. False, after complaining, if any of them failed. */
bool deliver_report(const struct report *report, const struct options *options);

/* Takes the text. `pattern` may hold %h. False after complaining. */
bool deliver_to_file(const char *pattern, struct text text);

/* Rewrites one line on stderr, if that is a terminal. A NULL subject clears it. */
void deliver_progress(const char *subject, const char *activity);

#endif
