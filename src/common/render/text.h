/* The parts of the text report. */
#ifndef GPUVET_RENDER_TEXT_H
#define GPUVET_RENDER_TEXT_H

#include "render/pen.h"

/* text_device.c */
void text_put_headline(struct pen *pen, const struct device *device);
void text_put_software(struct pen *pen, const struct device *device);
void text_put_properties(struct pen *pen, const struct device *device);

/* text_stack.c */
void text_put_stack(struct pen *pen, const struct report *report);

/* text_results.c */
void text_put_results(struct pen *pen, const struct device *device);
void text_put_table(struct pen *pen, const struct report *report);

#endif
