/* The figures that a finding would rest on, which are measured again before it is raised. */
#include "judge/rules.h"

#include <stdlib.h>

static bool is_suspect(const struct report *report, const struct criteria *criteria,
                       struct review *review, const struct device *device,
                       const struct result *result)
{
    if (result->sweep || result->numa_node || result->attempts == 0)
        return false;
    if (result->attempts < MOST_ATTEMPTS && judge_leads_alone(report, device, result))
        return true;
    if (result->attempts > 1)
        return false;
    return judge_falls_short(criteria, result) ||
           (result->stalled_attempts && device->busy_percent < BUSY_PERCENT) ||
           judge_is_slow(report, device, result, STANDING_DOUBTFUL) ||
           (!judge_excuse(device, result) && review_has_regressed(review, device, result));
}

static bool is_joint_suspect(const struct criteria *criteria, struct review *review,
                             const struct result *result, const struct like_pairs *like)
{
    return result->attempts == 1 &&
           (result->stalled_attempts || judge_falls_short(criteria, result) ||
            judge_is_slow_pair(result, like) || review_has_regressed(review, NULL, result));
}

bool *judge_find_suspects(const struct report *report, const struct criteria *criteria,
                          const struct device *device)
{
    size_t count = device ? device->results.count : report->results.count;
    bool *suspects = heap_zeroed(count * sizeof *suspects);
    struct review *review = review_begin(report, criteria);
    struct like_pairs *like = device ? NULL : judge_find_like_pairs(report);
    for (size_t i = 0; i < count; i++)
        suspects[i] = device ? is_suspect(report, criteria, review, device, &device->results.at[i])
                             : is_joint_suspect(criteria, review, &report->results.at[i], &like[i]);
    free(like);
    review_end(review);
    return suspects;
}
