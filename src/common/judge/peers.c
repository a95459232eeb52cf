/* Pairs of cards that copy far more slowly than their like pairs. */
#include "judge/rules.h"

#include <stdlib.h>

static const double least_share = 0.7;

static bool misses(const struct result *result, double usual)
{
    return judge_stand(result, usual, least_share) == STANDING_MISSED;
}

enum standing judge_by_like_pairs(const struct result *result, const struct like_pairs *like)
{
    double usual = like->on_own_fabric > 0 ? like->on_own_fabric : like->on_any_fabric;
    enum standing standing = judge_stand(result, usual, least_share);
    /* Copies that are mostly overhead agree on any links. */
    bool proves_little =
        standing == STANDING_MET && !(judge_is_long_enough(result, usual) && like->are_apart);
    return proves_little ? STANDING_UNKNOWN : standing;
}

/* A link of another class may be the design, or an NVLink that is down. */
bool judge_is_slow_pair(const struct result *result, const struct like_pairs *like)
{
    return misses(result, like->on_own_fabric) || misses(result, like->on_any_fabric);
}

static void add_slow_pair(struct finding *finding, const struct result *result,
                          const struct like_pairs *like)
{
    bool certain = misses(result, like->on_own_fabric);
    finding->severity = certain ? SEVERITY_WARN : finding->severity;
    add_evidence(finding,
                 certain ? "{pair}: {figure} {unit}, where like pairs reach {usual}"
                         : "{pair}: {figure} {unit}, where like pairs reach {usual} on "
                           "another kind of link",
                 result_place(result).at, AS_FIGURE(result->value), judge_unit(result),
                 AS_FIGURE(certain ? like->on_own_fabric : like->on_any_fabric));
}

void judge_peers(struct report *report, const struct like_pairs *like)
{
    result_refs slow = {0};
    LIST_EACH (const struct result, result, report->results) {
        if (result->attempts >= 2 && judge_is_slow_pair(result, &like[result - report->results.at]))
            *LIST_ADD(slow) = result; /* NOLINT(bugprone-sizeof-expression) */
    }
    culprit_list culprits = judge_find_culprits(report, slow);
    LIST_EACH (const struct culprit, culprit, culprits) {
        struct finding *finding =
            finding_add(report, FINDING_SLOW_PEER, .device = culprit->card->id);
        LIST_EACH (const struct result *, pair, culprit->pairs)
            add_slow_pair(finding, *pair, &like[*pair - report->results.at]);
    }
    culprits_free(&culprits);
    free(slow.at);
}
