/* One test on one device: size, warm up, choose a shape, then sample and verify. */
#ifndef GPUVET_MEASURE_MEASURE_H
#define GPUVET_MEASURE_MEASURE_H

#include "measure/rig.h"

/*
 * Fills in a zeroed result, which has a value only if every sample's data was right. `bytes` may be
 * 0 for the default size. A test that the device cannot run is UNSUPPORTED.
 */
enum status measure_test(struct rig *rig, const struct test *test, size_t bytes,
                         struct result *result);

#endif
