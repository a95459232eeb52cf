#include "cli/deliver.h"

#include "os/console.h"
#include "os/file.h"
#include "render/pen.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void deliver_complaint(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *complaint = text_vformat(format, arguments);
    va_end(arguments);

    struct text line = {0};
    pen_put(&(struct pen){.out = &line, .style.utf8 = true}, "gpuvet: %s", complaint);
    fprintf(stderr, "%s\n", line.at);
    free(line.at);
    free(complaint);
}

void deliver_progress(const char *subject, const char *activity)
{
    if (!os_console_is_terminal(stderr))
        return;
    fputs("\r\033[K", stderr);
    if (subject)
        fprintf(stderr, "%s  %s...", subject, activity);
}

bool deliver_to_stdout(struct text text)
{
    bool written = fwrite(text.at, 1, text.length, stdout) == text.length && fflush(stdout) == 0;
    if (!written)
        deliver_complaint("cannot write to standard output: %s", strerror(errno));
    free(text.at);
    return written;
}

/* Slurm's name for the node comes first, as several nodes may share a host name. */
static char *expand(const char *pattern, const char *host)
{
    const char *node = getenv("SLURMD_NODENAME");
    char *name = text_copy(node && *node ? node : host);
    for (char *slash; (slash = strchr(name, '/')) != NULL;)
        *slash = '_';

    struct text path = {0};
    for (const char *mark; (mark = strstr(pattern, "%h")) != NULL; pattern = mark + 2)
        text_add(&path, "%.*s%s", (int)(mark - pattern), pattern, name);
    text_add(&path, "%s", pattern);
    free(name);
    return path.at;
}

static bool deliver_to_file(const struct report *report, const struct options *options,
                            const struct output *output)
{
    const struct format *format = output->format ? output->format : options->format;
    struct style style = {.utf8 = os_console_is_utf8(), .verbose = options->verbose};
    struct text text = {0};
    char *path = expand(output->path, report->host.name);

    format->render(report, style, &text);
    int error = os_file_replace(path, text.at, text.length);
    if (error)
        deliver_complaint("cannot write %s: %s", path, strerror(error));
    free(text.at);
    free(path);
    return error == 0;
}

bool deliver_report(const struct report *report, const struct options *options)
{
    /* Files first: stdout may be a pipe that nobody reads. */
    bool delivered = true;
    LIST_EACH (const struct output, output, options->outputs)
        delivered = deliver_to_file(report, options, output) && delivered;

    const char *no_colour = getenv("NO_COLOR");
    struct style style = {.colour = os_console_is_terminal(stdout) && !(no_colour && *no_colour),
                          .utf8 = os_console_is_utf8(),
                          .verbose = options->verbose};
    struct text text = {0};
    options->format->render(report, style, &text);
    return deliver_to_stdout(text) && delivered;
}
