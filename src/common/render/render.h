/* A report as text, in each format. Renderers see the report and nothing else. */
#ifndef GPUVET_RENDER_RENDER_H
#define GPUVET_RENDER_RENDER_H

#include "report/report.h"
#include "report/timeline.h"

struct style {
    bool colour;
    bool utf8;
    bool verbose;
};

typedef void renderer(const struct report *report, struct style style, struct text *out);
renderer render_text, render_json, render_csv;

/* Just the text report's account of what went wrong. */
renderer render_trouble;

/* In the Chrome trace format. The caller frees it. */
struct text render_trace(const struct timeline *timeline);

struct format {
    const char *name;
    const char *extensions[2];
    renderer *render;
};

/* The first is the default. Ends in a NULL name. */
extern const struct format formats[];

/* "host → device", or for a NUMA node's result "node 1 → device". */
struct phrase render_label(const struct result *result);

/* A property's value for people to read, or NULL if it is unknown. The caller frees it. */
char *render_property(const json_t *properties, enum property id);

#endif
