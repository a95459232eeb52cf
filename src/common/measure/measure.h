/* One test: warm up, choose a shape, then sample and verify. */
#ifndef GPUVET_MEASURE_MEASURE_H
#define GPUVET_MEASURE_MEASURE_H

#include "measure/trial.h"

/*
 * Fills in a zeroed result, which has a value only if every sample's data was right. A test that
 * the devices cannot run is UNSUPPORTED.
 */
enum status measure_test(const struct assignment *assignment, struct result *result);

#endif
