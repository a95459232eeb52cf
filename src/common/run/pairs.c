/* Copies between cards. A pair that fails costs the run only that pair. */
#include "base/language.h"
#include "run/session.h"

#include <stdlib.h>

/* Where ACS is at fault every pair hangs, and eight cards make 56 of them. */
static const double timeout_share = 0.25, least_timeout = 5;
enum { MOST_HUNG_PARTNERS = 2 };

static bool has_hung(const struct report *report, const struct device *a, const struct device *b)
{
    LIST_EACH (const struct result, result, report->results) {
        if (result->fault.kind == STATUS_HANG && result_joins(result, a->id, b->id))
            return true;
    }
    return false;
}

static char *pair_exclusion(const struct report *report, const struct device *device)
{
    int partners = 0;
    LIST_EACH (const struct device, other, report->devices)
        partners += has_hung(report, device, other);
    return partners >= MOST_HUNG_PARTNERS
               ? str_format(SAVED("%s has hung with %d other cards"), device->id, partners)
               : device_exclusion(device);
}

static bool has_failed_one_way(const struct report *report, const struct device *a,
                               const struct device *b)
{
    LIST_EACH (const struct result, result, report->results) {
        if (result->status == RESULT_FAILED && result_joins(result, a->id, b->id))
            return true;
    }
    return false;
}

static char *obstacle(const struct run *run, const struct test *test, struct device **pair)
{
    char *why = NULL;
    if (run_session_of(run, pair[0]) != run_session_of(run, pair[1]))
        return str_copy(SAVED("no runtime has both cards"));
    if (test_flow_count(test) > 1 && has_failed_one_way(run->report, pair[0], pair[1]))
        return str_copy(SAVED("copies failed one way already"));
    for (int i = 0; !why && i < 2; i++)
        why = pair_exclusion(run->report, pair[i]);
    return why ? why : group_make_ready(run, (device_group){.at = pair, .count = 2});
}

/* `earlier` is the figure that is in doubt, or NULL for a first and brief measurement. */
static struct result measure_pair(const struct run *run, const struct test *test,
                                  struct device *from, struct device *to, struct result *earlier)
{
    struct device *pair[] = {from, to};
    struct worker *worker = &run_session_of(run, from)->worker;
    struct result result = {.reason = obstacle(run, test, pair)};
    if (!result.reason) {
        double timeout = worker->timeout;
        run_progress(run, phrase_format(SAVED("%s to %s"), from->id, to->id).at, test->id);
        worker->timeout = GREATER(timeout * timeout_share, LESSER(timeout, least_timeout));
        group_measure(
            run, (device_group){.at = pair, .count = 2},
            &(struct step){
                .test = test, .bytes = run->plan->bytes, .earlier = earlier, .brief = !earlier},
            &result);
        worker->timeout = timeout;
    }
    result.test = str_copy(test->id);
    result.from = str_copy(from->id);
    result.to = str_copy(to->id);
    return result;
}

/* Both ways at once is one measurement, which stands in both cells of the matrix. */
static struct result mirror(const struct result *result)
{
    struct result image = {0};
    json_t *json = record_write(&result_record, result);
    json_object_del(json, "fault");
    record_read(&result_record, json, &image);
    json_decref(json);
    str_replace(&image.from, str_copy(result->to));
    str_replace(&image.to, str_copy(result->from));
    return image;
}

/* A pair's tests run together, as opening the way between two cards takes a while. */
static void measure_both_cards(const struct run *run, struct device *a, struct device *b)
{
    struct report *report = run->report;
    EACH_TEST (test) {
        if (test->scope != SCOPE_PAIR || !run->plan->tests[test - tests])
            continue;
        struct result there = measure_pair(run, test, a, b, NULL);
        *LIST_ADD(report->results) = there;
        struct result back =
            test_flow_count(test) > 1 ? mirror(&there) : measure_pair(run, test, b, a, NULL);
        *LIST_ADD(report->results) = back;
    }
}

static void measure_suspects(const struct run *run)
{
    struct report *report = run->report;
    bool *suspects = judge_find_suspects(report, &run->plan->criteria, NULL);
    LIST_EACH (struct result, result, report->results) {
        if (!result->from || !suspects[result - report->results.at])
            continue;
        struct result fresh =
            measure_pair(run, test_find(result->test), report_device(report, result->from),
                         report_device(report, result->to), result);
        result_keep_better(result, &fresh);
    }
    free(suspects);
}

void run_pairs(const struct run *run)
{
    struct report *report = run->report;
    size_t earlier = report->results.count;
    LIST_EACH (struct device, a, report->devices) {
        LIST_EACH (struct device, b, report->devices) {
            if (a < b && device_is_gpu(a) && device_is_gpu(b))
                measure_both_cards(run, a, b);
        }
    }
    measure_suspects(run);

    bool alone = report->results.count == earlier;
    for (size_t i = 0; alone && i < test_count; i++) {
        if (tests[i].scope == SCOPE_PAIR && run->plan->tests[i])
            *LIST_ADD(report->results) = (struct result){
                .test = str_copy(tests[i].id), .reason = str_copy(SAVED("it takes two cards"))};
    }
}
