/* The driver that gives a figure: warm up, choose a shape, then sample and verify. */
#ifndef GPUVET_MEASURE_SAMPLE_H
#define GPUVET_MEASURE_SAMPLE_H

#include "measure/job.h"

/*
 * Fills in a zeroed result for each order, which has a value only if every sample's data was right.
 * A test that the devices cannot run is UNSUPPORTED. Several orders are of one test at one pace, on
 * different devices. Their samples are taken at the same time, and a failure is that of them all.
 */
enum status measure_sample(const struct job_order *orders, size_t count, struct result *results);

#endif
