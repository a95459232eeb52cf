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
            *LIST_ADD(steps) = (struct step){.test = &tests[i],
                                             .bytes = plan->bytes,
                                             .pace = plan->quick ? PACE_QUICK : PACE_USUAL};
    }
    LIST_EACH (const struct numa_node, node, *nodes) {
        for (size_t i = 0; i < test_count; i++) {
            if (plan->tests[i] && tests[i].scope == SCOPE_NUMA)
                *LIST_ADD(steps) = (struct step){
                    .test = &tests[i], .bytes = plan->bytes, .pace = PACE_BRIEF, .node = node};
        }
    }
    for (size_t i = 0; i < test_count; i++) {
        if (plan->swept[i])
            *LIST_ADD(steps) = (struct step){.test = &tests[i], .pace = PACE_BRIEF, .sweep = true};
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

static void measure_each_card(const struct run *run, bool keep_open)
{
    numa_node_list nodes = {0};
    if (wants_scope(run->plan, SCOPE_NUMA))
        inspect_numa_nodes(run->plan->root, &nodes);
    if (nodes.count == 1 && !run->plan->names_tests) /* It would only repeat h2d and d2h. */
        free_nodes(&nodes);

    step_list steps = steps_for_a_card(run->plan, &nodes);
    run_each_card(run, &steps, keep_open);
    LIST_EACH (struct device, device, run->report->devices) {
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

static void measure_all_cards(const struct run *run, enum scope scope)
{
    EACH_TEST (test) {
        if (run->plan->tests[test - tests] && test->scope == scope)
            run_all_cards(run, test);
    }
}

/* A collective goes last, since it ends its worker. */
static void measure_several_cards(const struct run *run)
{
    measure_all_cards(run, SCOPE_ALL);
    run_pairs(run);
    measure_all_cards(run, SCOPE_COLLECTIVE);
    LIST_EACH (struct device, device, run->report->devices)
        run_tell(run, device, VERB_CLOSE);
}

/* The largest product that a card of its kind did in that test. */
static int64_t usual_matrix_size(const struct report *report, const struct device *device,
                                 const struct result *result)
{
    int64_t size = result->matrix_size;
    for (size_t i = 0; size > 0 && i < report->devices.count; i++) {
        const struct device *other = &report->devices.at[i];
        const struct result *theirs = device_result(other, result->test);
        if (theirs && str_equal(other->name, device->name) &&
            property_number(other->properties, PROP_COMPUTE_UNITS) ==
                property_number(device->properties, PROP_COMPUTE_UNITS))
            size = GREATER(size, theirs->matrix_size);
    }
    return size;
}

/*
 * One low reading must not drain a healthy node, so what looks slow is measured again, alone. So is
 * a product of another size than its like cards', since neither figure nor digest would compare.
 */
static void measure_suspects(const struct run *run, bool aligns_sizes)
{
    struct report *report = run->report;
    LIST_EACH (struct device, device, report->devices) {
        if (os_console_interrupted())
            return;
        step_list steps = {0};
        bool *suspects = judge_find_suspects(report, &run->plan->criteria, device);
        LIST_EACH (struct result, result, device->results) {
            int64_t size = aligns_sizes ? usual_matrix_size(report, device, result) : 0;
            if (suspects[result - device->results.at] || size > result->matrix_size)
                *LIST_ADD(steps) = (struct step){.test = test_find(result->test),
                                                 .bytes = run->plan->bytes,
                                                 .matrix_size = GREATER(size, result->matrix_size),
                                                 .earlier = result};
        }
        if (steps.count) {
            run_observe_busy(run, (device_group){.at = &device, .count = 1}, DISTURBED_PERCENT);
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
static bool is_needless_pair(const struct report *report, const str_list *tested,
                             const struct result *pair)
{
    return pair->from && str_list_has(tested, pair->test) &&
           backend_of(report_device(report, pair->from)) !=
               backend_of(report_device(report, pair->to));
}

static void mark_required(const struct run *run)
{
    str_list tested = report_list_tested(run->report);
    LIST_EACH (const struct device, device, run->report->devices) {
        LIST_EACH (struct result, result, device->results)
            result->required = was_asked_for(run->plan, result) &&
                               (device_is_gpu(device) || !test_needs_link(test_find(result->test)));
    }
    LIST_EACH (struct result, result, run->report->results)
        result->required |=
            was_asked_for(run->plan, result) && !is_needless_pair(run->report, &tested, result);
    str_list_free(&tested);
}

void run_schedule(const struct run *run)
{
    bool several = wants_scope(run->plan, SCOPE_ALL) || wants_scope(run->plan, SCOPE_PAIR) ||
                   wants_scope(run->plan, SCOPE_COLLECTIVE);
    if (run->report->devices.count == 0)
        return;
    judge_recognize(run->report);
    measure_each_card(run, several);
    measure_several_cards(run);

    for (int round = 0; round < MOST_ROUNDS; round++)
        measure_suspects(run, round == 0);
    if (run->plan->soak_seconds > 0)
        run_soak(run);
    mark_required(run);
}
