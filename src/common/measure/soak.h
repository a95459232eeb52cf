/*
 * Verified traffic over nearly all of a device's memory, on several devices at once.
 *
 * A pass writes a new pattern into the first buffer, copies each buffer to the next, and checks the
 * last. A copy keeps every error that came before it, so that one check answers for all the pass.
 */
#ifndef GPUVET_MEASURE_SOAK_H
#define GPUVET_MEASURE_SOAK_H

#include "measure/trial.h"

/*
 * Makes passes for that long, and fills in a zeroed result for each rig. Wrong data is counted in
 * the result, and does not end the call. The buffers stay for the next call. The assignment's size,
 * if any, limits them in all.
 */
enum status soak_for(const struct assignment *assignment, double seconds, struct result *results);

#endif
