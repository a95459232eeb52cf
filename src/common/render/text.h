/* The parts of the text report. */
#ifndef GPUVET_RENDER_TEXT_H
#define GPUVET_RENDER_TEXT_H

#include "render/document.h"

/* text.c */
void text_put_finding(struct pen *pen, const struct finding *finding);
void text_put_verdict(struct pen *pen, enum verdict verdict, const char *scope);

/* text_document.c: a table. */
void text_put_block(struct pen *pen, const struct block *block);

/* text_device.c */
void text_put_headline(struct pen *pen, const struct device *device);
void text_put_software(struct pen *pen, const struct device *device);
void text_put_properties(struct pen *pen, const struct device *device);

/* text_stack.c */
void text_put_stack(struct pen *pen, const struct report *report);

/* text_results.c */
void text_put_results(struct pen *pen, const struct device *device);
void text_put_table(struct pen *pen, const struct report *report);
/* Why results were skipped, and their notes, each said once. Lines start with `subject`. */
void text_put_remarks(struct pen *pen, const char *subject, const struct result *results,
                      size_t count);

/* text_charts.c: the sweeps and the soak. */
void text_put_charts(struct pen *pen, const struct device *device);

/* text_node.c: the tests of several cards. */
void text_put_node(struct pen *pen, const struct report *report);

/* text_topology.c */
void text_put_topology(struct pen *pen, const struct report *report);

#endif
