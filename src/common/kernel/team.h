/* The pattern over a large host buffer, with the work shared by a team of threads. */
#ifndef GPUVET_KERNEL_TEAM_H
#define GPUVET_KERNEL_TEAM_H

#include "kernel/pattern.h"
#include "os/threads.h"

void team_fill(struct os_team *team, const struct pattern *pattern, void *memory, size_t offset,
               size_t bytes);
void team_check(struct os_team *team, const struct pattern *pattern, void *memory, size_t offset,
                size_t bytes, struct kernel_tally *tally);

#endif
