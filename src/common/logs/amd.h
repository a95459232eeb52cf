/* What HIP's numbers mean on each AMD architecture, whatever the reader's own environment. */
#ifndef GPUVET_LOGS_AMD_H
#define GPUVET_LOGS_AMD_H

#include "report/report.h"

/* From gfx10 on, HIP counts work-group processors; this turns them into compute units. */
void amd_count_units(struct device *device);

/* Sets the pin rate, or marks the device as integrated, if its architecture is known. */
void amd_describe_memory(struct device *device);

#endif
