/* The option table, which yields both the parser and the help. */
#ifndef GPUVET_CLI_OPTIONS_H
#define GPUVET_CLI_OPTIONS_H

#include "render/render.h"
#include "run/run.h"

enum action { ACTION_RUN = 1, ACTION_SHOW = 2, ACTION_COMPARE = 4 };

struct command_row {
    const char *name;
    const char *operand; /* "" for none; with "..." it repeats */
    const char *help;
    enum action action;
    enum command run; /* for ACTION_RUN */
};

/* The first is the default. Ends in a NULL name. */
extern const struct command_row commands[];

struct output {
    const char *path;            /* as typed, with any %h */
    const struct format *format; /* NULL: as stdout */
};

struct options {
    const struct command_row *command;
    text_list paths;
    struct plan plan;
    const struct format *format;
    LIST(struct output) outputs;
    char *root;
    const char *trace; /* a path, with any %h */
    const char *baseline, *nodes;
    bool full, sweep;
    bool anonymous;
    bool verbose;
    bool help;
    bool version;
};

/* `options` starts zeroed. Gives NULL, or a complaint that the caller frees. */
char *options_parse(struct options *options, int argc, char **argv);

void options_free(struct options *options);
void options_help(struct text *out);

#endif
