#include "measure/stats.h"

#include "base/list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double stats_median(const double *values, size_t count)
{
    if (count == 0)
        return 0;
    double *sorted = memcpy(heap_zeroed(count * sizeof *values), values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, ascending);
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    free(sorted);
    return median;
}

double stats_uncertainty(const double *values, size_t count)
{
    /* For normal noise: 1.48 makes the deviation a sigma, and a median is 1.25 times as unsure. */
    static const double scale = 1.4826 * 1.2533;
    double median = stats_median(values, count);
    if (median == 0)
        return 0;
    double *deviations = heap_zeroed(count * sizeof *deviations);
    for (size_t i = 0; i < count; i++)
        deviations[i] = fabs(values[i] - median);
    double deviation = stats_median(deviations, count);
    free(deviations);
    return scale * deviation / sqrt((double)count) / median;
}
