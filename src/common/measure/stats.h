/* Statistics that one wild sample does not move. */
#ifndef GPUVET_MEASURE_STATS_H
#define GPUVET_MEASURE_STATS_H

#include <stddef.h>

/* Both give 0 for no values. */
double stats_median(const double *values, size_t count);

/* The standard error of the median, as a share of it, from the median absolute deviation. */
double stats_uncertainty(const double *values, size_t count);

#endif
