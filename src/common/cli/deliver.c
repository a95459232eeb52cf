#include "cli/deliver.h"

#include "os/console.h"
#include "os/file.h"
#include "os/host.h"
#include "render/stream.h"

#include <stdlib.h>
#include <string.h>

void deliver_progress(const char *subject, const char *activity)
{
    if (!os_console_is_terminal(stderr))
        return;
    fputs("\r\033[K", stderr);
    if (subject)
        fprintf(stderr, "%s  %s...", subject, activity);
}

/* Slurm's name for the node comes first, as several nodes may share a host name. */
static char *expand(const char *pattern)
{
    const char *node = getenv("SLURMD_NODENAME");
    char *name = node && *node ? text_copy(node) : os_host_name();
    for (char *slash; (slash = strchr(name, '/')) != NULL;)
        *slash = '_';

    struct text path = {0};
    for (const char *mark; (mark = strstr(pattern, "%h")) != NULL; pattern = mark + 2)
        text_add(&path, "%.*s%s", (int)(mark - pattern), pattern, name);
    text_add(&path, "%s", pattern);
    free(name);
    return path.at;
}

bool deliver_to_file(const char *pattern, struct text text)
{
    char *path = expand(pattern);
    int error = os_file_replace(path, text.at, text.length);
    if (error)
        stream_complain("cannot write %s: %s", path, strerror(error));
    free(text.at);
    free(path);
    return error == 0;
}

static bool deliver_output(const struct report *report, const struct options *options,
                           const struct output *output)
{
    const struct format *format = output->format ? output->format : options->format;
    struct style style = {.utf8 = os_console_is_utf8(), .verbose = options->verbose};
    struct text text = {0};
    format->render(report, style, &text);
    return deliver_to_file(output->path, text);
}

bool deliver_report(const struct report *report, const struct options *options)
{
    /* Files first: stdout may be a pipe that nobody reads. */
    bool delivered = true;
    LIST_EACH (const struct output, output, options->outputs)
        delivered = deliver_output(report, options, output) && delivered;

    const char *no_colour = getenv("NO_COLOR");
    struct style style = {.colour = os_console_is_terminal(stdout) && !(no_colour && *no_colour),
                          .utf8 = os_console_is_utf8(),
                          .verbose = options->verbose};
    struct text text = {0};
    options->format->render(report, style, &text);
    return stream_write(text) && delivered;
}
