/* What `check` measures, and in what order. */
#include "run/session.h"

#include "base/language.h"
#include "os/console.h"

#include <stdlib.h>

static bool wants_scope(const struct plan *plan, enum scope scope)
{
    for (size_t i = 0; i < test_count; i++) {
        if (plan->tests[i] && tests[i].scope == scope)
            return true;
    }
    return false;
}

static step_list steps_for_a_card(const struct plan *plan, const numa_node_list *nodes)
{
    step_list steps = {0};
    for (size_t i = 0; i < test_count; i++) {
        if (plan->tests[i] && tests[i].scope == SCOPE_CARD)
            *LIST_ADD(steps) = (struct step){.test = &tests[i], .bytes = plan->bytes};
    }
    LIST_EACH (const struct numa_node, node, *nodes) {
        for (size_t i = 0; i < test_count; i++) {
            if (plan->tests[i] && tests[i].scope == SCOPE_NUMA)
                *LIST_ADD(steps) = (struct step){
                    .test = &tests[i], .bytes = plan->bytes, .brief = true, .node = node};
        }
    }
    for (size_t i = 0; i < test_count; i++) {
        if (plan->swept[i])
            *LIST_ADD(steps) = (struct step){.test = &tests[i], .brief = true, .sweep = true};
    }
    return steps;
}

static void free_nodes(numa_node_list *nodes)
{
    LIST_EACH (struct numa_node, node, *nodes)
        free(node->cpus);
    free(nodes->at);
    *nodes = (numa_node_list){0};
}

/* One card at a time, as cards may share an uplink. */
static void measure_each_card(const struct run *run, bool keep_open)
{
    numa_node_list nodes = {0};
    if (wants_scope(run->plan, SCOPE_NUMA))
        inspect_numa_nodes(run->plan->root, &nodes);
    if (nodes.count == 1 && !run->plan->names_tests) /* It would only repeat h2d and d2h. */
        free_nodes(&nodes);

    step_list steps = steps_for_a_card(run->plan, &nodes);
    LIST_EACH (struct device, device, run->report->devices) {
        run_observe_busy(run, device, BUSY_PERCENT);
        run_card_tests(run, device, &steps);
        run_tell(run, device, keep_open ? VERB_TRIM : VERB_CLOSE);
        for (size_t i = 0; run->plan->names_tests && nodes.count == 0 && i < test_count; i++) {
            if (run->plan->tests[i] && tests[i].scope == SCOPE_NUMA)
                *LIST_ADD(device->results) =
                    (struct result){.test = str_copy(tests[i].id),
                                    .reason = str_copy(SAVED("the host shows no NUMA node"))};
        }
    }
    free(steps.at);
    free_nodes(&nodes);
}

static void measure_several_cards(const struct run *run)
{
    for (size_t i = 0; i < test_count; i++) {
        if (run->plan->tests[i] && tests[i].scope == SCOPE_ALL)
            run_all_cards(run, &tests[i]);
    }
    run_pairs(run);
    LIST_EACH (struct device, device, run->report->devices)
        run_tell(run, device, VERB_CLOSE);
}

/* One low reading must not drain a healthy node, so what looks slow is measured again. */
static void measure_suspects(const struct run *run)
{
    struct report *report = run->report;
    LIST_EACH (struct device, device, report->devices) {
        step_list steps = {0};
        bool *suspects = judge_find_suspects(report, &run->plan->criteria, device);
        LIST_EACH (struct result, result, device->results) {
            if (suspects[result - device->results.at])
                *LIST_ADD(steps) = (struct step){
                    .test = test_find(result->test), .bytes = run->plan->bytes, .earlier = result};
        }
        if (steps.count && !os_console_interrupted()) {
            run_observe_busy(run, device, DISTURBED_PERCENT);
            run_steps(run, device, &steps);
        }
        free(suspects);
        free(steps.at);
    }
}

static bool was_asked_for(const struct plan *plan, const struct result *result)
{
    const struct test *test = test_find(result->test);
    return result->status == RESULT_SKIPPED && (plan->named[test - tests] || test->sustained);
}

/* Two runtimes' cards make no pair, which matters only if that leaves none. */
static bool is_needless_pair(const struct run *run, const struct result *pair)
{
    const struct report *report = run->report;
    if (!pair->from || run_session_of(run, report_device(report, pair->from)) ==
                           run_session_of(run, report_device(report, pair->to)))
        return false;
    LIST_EACH (const struct result, other, report->results) {
        if (other->status != RESULT_SKIPPED && str_equal(other->test, pair->test))
            return true;
    }
    return false;
}

static void mark_required(const struct run *run)
{
    LIST_EACH (const struct device, device, run->report->devices) {
        LIST_EACH (struct result, result, device->results)
            result->required = was_asked_for(run->plan, result) &&
                               (device_is_gpu(device) || !test_needs_link(test_find(result->test)));
    }
    LIST_EACH (struct result, result, run->report->results)
        result->required |= was_asked_for(run->plan, result) && !is_needless_pair(run, result);
}

void run_schedule(const struct run *run)
{
    bool several = wants_scope(run->plan, SCOPE_ALL) || wants_scope(run->plan, SCOPE_PAIR);
    if (run->report->devices.count == 0)
        return;
    judge_recognize(run->report);
    measure_each_card(run, several);
    measure_several_cards(run);

    for (int round = 0; round < MOST_ROUNDS; round++)
        measure_suspects(run);
    if (run->plan->soak_seconds > 0)
        run_soak(run);
    mark_required(run);
}
