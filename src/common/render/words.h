/* What every format for people calls things. */
#ifndef GPUVET_RENDER_WORDS_H
#define GPUVET_RENDER_WORDS_H

#include "render/pen.h"

/* Colour always comes with a word. */
struct mark {
    const char *word;
    enum ink ink;
};

struct mark render_verdict(enum verdict verdict);
struct mark render_severity(enum severity severity);

/* "host → device", or for a NUMA node's result "node 1 → device". */
struct phrase render_label(const struct result *result);

/* The host, device and address that a finding is about, or "". */
struct phrase render_whose(const struct finding *finding);

/* What the verdict covers: "1 of 2 cards · data verified · 2.4 s". */
struct phrase render_scope(const struct report *report);

/* The device in one line. The caller frees it. */
char *render_headline(const struct device *device);

#endif
