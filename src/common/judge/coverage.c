/* What each figure was judged by, and the findings about those that could not be. */
#include "judge/rules.h"

#include <stdlib.h>

/* What is worked out once for all the report's results. */
struct context {
    struct report *report;
    const struct criteria *criteria;
    const struct like_pairs *like;
    struct review *review;
    bool has_joint_failure;
};

/*
 * Why the buffers were too small. Halving is the least that gpuvet does to a size that was asked.
 */
static enum unjudged blame_size(const struct result *result)
{
    if (result->asked_bytes && 2 * result->size_bytes > result->asked_bytes)
        return UNJUDGED_SMALL_SIZE;
    return result->asked_bytes || (size_t)result->size_bytes < test_find(result->test)->bytes
               ? UNJUDGED_SHRUNK
               : UNJUDGED_NO_REFERENCE;
}

/*
 * Overhead only lowers a figure, so a short operation that meets a mark has been judged. One that
 * misses any mark, and is excused for its size, has not.
 */
static enum unjudged add_bases(const struct context *context, const struct device *device,
                               struct result *result)
{
    const struct report *report = context->report;
    const struct like_pairs *like = device ? NULL : &context->like[result - report->results.at];
    const enum standing standings[] = {
        [BASIS_CEILING] = device ? judge_by_ceiling(device, result) : STANDING_UNKNOWN,
        [BASIS_TYPICAL] =
            device ? judge_by_typical(report, device, result) : judge_by_model(result, like),
        [BASIS_SIBLINGS] =
            device ? judge_by_siblings(report, device, result) : judge_by_like_pairs(result, like),
    };
    bool too_small = false, missed = false;
    for (size_t i = 0; i < COUNT_OF(standings); i++) {
        too_small = too_small || standings[i] == STANDING_TOO_SMALL;
        missed = missed || standings[i] >= STANDING_DOUBTFUL;
    }
    for (size_t i = 0; i < COUNT_OF(standings); i++) {
        if (standings[i] >= STANDING_DOUBTFUL ||
            (standings[i] == STANDING_MET && (missed || !too_small)))
            result_add_basis(result, (enum basis)i);
    }
    if (device && judge_is_judged_by_clock(report, device, result))
        result_add_basis(result, BASIS_CLOCK);
    if (device && judge_is_second_choice(device, result) && !too_small)
        return UNJUDGED_INFORMATIONAL;
    bool is_short = result->in_cache || !judge_is_long_enough(result, result->value);
    return too_small || (is_short && result->asked_bytes) ? blame_size(result)
                                                          : UNJUDGED_NO_REFERENCE;
}

static enum unjudged excuse_by(const struct device *card, const struct result *result)
{
    return card->busy_percent >= DISTURBED_PERCENT ? UNJUDGED_BUSY : judge_excuse(card, result);
}

static enum unjudged joint_excuse(const struct report *report, const struct result *result)
{
    const struct device *const pair[] = {report_device(report, result->from),
                                         report_device(report, result->to)};
    enum unjudged excuse = UNJUDGED_NONE;
    for (size_t i = 0; !excuse && i < COUNT_OF(pair) && pair[i]; i++)
        excuse = excuse_by(pair[i], result);
    for (size_t i = 0; !excuse && i < result->ranks.count; i++)
        excuse = excuse_by(report_device(report, result->ranks.at[i]), result);
    return excuse;
}

/* `device` is NULL for a test of several. */
static void account_for(const struct context *context, const struct device *device,
                        struct result *result, bool busy)
{
    const struct report *report = context->report;
    enum unjudged excuse = busy     ? UNJUDGED_BUSY
                           : device ? judge_excuse(device, result)
                                    : joint_excuse(report, result);
    enum unjudged reason =
        result->status == RESULT_OK ? UNJUDGED_INFORMATIONAL : UNJUDGED_NO_FIGURE;
    /* doctor only proves that a card works. */
    if (judge_counts(result) && !report_is_doctor(report))
        reason = excuse ? excuse : add_bases(context, device, result);
    if (result->status == RESULT_OK && !result->sweep && !result->numa_node &&
        context->criteria->expected.bounds[test_find(result->test) - tests] > 0)
        result_add_basis(result, BASIS_EXPECTATION);
    if (!excuse && review_has_figure(context->review, device, result))
        result_add_basis(result, BASIS_BASELINE);
    if (result->judged_by.count == 0)
        result_set_unjudged(result, reason);
}

/* For each card, its tests that went unjudged for that reason, or NULL. */
static str_list list_tests(const struct report *report, enum unjudged reason)
{
    str_list lists = {0}, *ids = heap_zeroed(report->devices.count * sizeof *ids);
    LIST_EACH (const struct device, device, report->devices) {
        LIST_EACH (const struct result, result, device->results) {
            if (result_unjudged(result) == reason)
                str_list_add_once(&ids[device - report->devices.at], result->test);
        }
    }
    LIST_EACH (const struct result, result, report->results) {
        if (result_unjudged(result) != reason)
            continue;
        if (result->from)
            str_list_add_once(&ids[report_device(report, result->from) - report->devices.at],
                              result->test);
        LIST_EACH (char *, id, result->ranks)
            str_list_add_once(&ids[report_device(report, *id) - report->devices.at], result->test);
    }
    for (size_t card = 0; card < report->devices.count; card++) {
        struct strbuf list = {0};
        for (size_t i = 0; device_is_gpu(&report->devices.at[card]) && i < ids[card].count; i++)
            strbuf_join(&list, ", ", ids[card].at[i]);
        *LIST_ADD(lists) = list.at;
        str_list_free(&ids[card]);
    }
    free(ids);
    return lists;
}

/* One finding for the machine, with a line for each set of cards that have the same tests. */
static void report_reason(struct report *report, enum unjudged reason, enum finding_kind kind)
{
    str_list lists = list_tests(report, reason);
    for (size_t i = 0; i < lists.count; i++) {
        struct strbuf cards = {0};
        size_t count = 0;
        for (size_t at = i; lists.at[i] && at < lists.count; at++) {
            if (!str_equal(lists.at[i], lists.at[at]))
                continue;
            strbuf_join(&cards, ", ", report->devices.at[at].id);
            count++;
            if (at != i)
                str_replace(&lists.at[at], NULL);
        }
        if (count == lists.count)
            add_evidence(finding_add_once(report, kind), "{tests}", lists.at[i]);
        else if (count)
            add_evidence(finding_add_once(report, kind), "{tests} on {cards}", lists.at[i],
                         cards.at);
        free(cards.at);
    }
    str_list_free(&lists);
}

static void report_shrunk(struct report *report, const struct device *device,
                          const struct result *result)
{
    if (device && device_is_gpu(device) && result_unjudged(result) == UNJUDGED_SHRUNK)
        add_evidence(
            finding_add_once(report, FINDING_SPEED_NOT_JUDGED_SHRUNK, .device = device->id),
            result->in_cache ? "{test}: {size}, which fits in cache"
                             : "{test}: {size}, which is over too soon",
            result_name(result).at, result_size(result).at);
}

/* A card that failed, or that other work holds, has a finding which explains what it missed. */
static bool is_explained(const struct device *device)
{
    return device && (device->faults.count || device_has_failed(device));
}

static bool is_joint_skip_explained(const struct context *context, const struct result *result)
{
    const struct report *report = context->report;
    bool explained = context->has_joint_failure;
    if (result->from)
        return explained || is_explained(report_device(report, result->from)) ||
               is_explained(report_device(report, result->to));
    LIST_EACH (const struct device, device, report->devices)
        explained = explained || is_explained(device);
    return explained;
}

/* `device` is NULL for a test of several. */
static void report_skipped(const struct context *context, const struct device *device,
                           const struct result *result)
{
    struct report *report = context->report;
    if (!result->required || result->fault.kind != STATUS_OK || report->interrupted ||
        (device ? is_explained(device) : is_joint_skip_explained(context, result)))
        return;
    add_evidence(finding_add_once(report, FINDING_SPEED_NOT_JUDGED_SKIPPED,
                                  .device = device ? device->id : NULL),
                 "{test}: {reason}", result_name(result).at, result->reason);
}

void judge_coverage(struct report *report, const struct criteria *criteria,
                    const struct like_pairs *like)
{
    struct context context = {report, criteria, like, review_begin(report, criteria)};
    LIST_EACH (const struct result, result, report->results)
        context.has_joint_failure |= result->status == RESULT_FAILED;
    LIST_EACH (const struct device, device, report->devices) {
        bool busy = judge_is_busy(report, device);
        LIST_EACH (struct result, result, device->results) {
            account_for(&context, device, result, busy);
            report_shrunk(report, device, result);
            report_skipped(&context, device, result);
        }
    }
    LIST_EACH (struct result, result, report->results) {
        account_for(&context, NULL, result, false);
        report_shrunk(report, report_device(report, result->from), result);
        report_skipped(&context, NULL, result);
    }
    review_end(context.review);
    report_reason(report, UNJUDGED_SMALL_SIZE, FINDING_SPEED_NOT_JUDGED_SMALL_SIZE);
    report_reason(report, UNJUDGED_CONFIDENTIAL, FINDING_SPEED_NOT_JUDGED_CONFIDENTIAL);
    report_reason(report, UNJUDGED_NO_REFERENCE, FINDING_SPEED_NOT_JUDGED);
}
