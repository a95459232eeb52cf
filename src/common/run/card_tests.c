/*
 * The tests that each card has to itself. Those that stay inside a card run on all at once. Those
 * of its link take turns, as cards may share an uplink.
 *
 * A fault ends the card's worker, not the work: the next test gets a fresh one. Only a hang, or a
 * device that will not open, gives up the device's remaining tests.
 */
#include "run/session.h"

#include "base/language.h"
#include "base/stats.h"
#include "os/console.h"
#include "workloads/workload.h"

#include <stdlib.h>

static const size_t least_swept_bytes = KIB;

struct card_run {
    const struct run *run;
    struct device *device;
    char *given_up;       /* why the remaining tests are skipped */
    struct result result; /* of the step under way */
};

typedef LIST(struct card_run) card_list;

/* Once may be for one type. Each time costs a new worker, or a whole deadline. */
static bool library_keeps_failing(const struct device *device)
{
    unsigned failures = 0;
    LIST_EACH (const struct result, result, device->results)
        failures += result->status == RESULT_SKIPPED && result->fault.kind != STATUS_OK &&
                    result->fault.kind != STATUS_HOST_LIMIT;
    return failures >= 2;
}

static bool lacks_link_for(const struct device *device, const struct test *test)
{
    return test_needs_link(test) && !backend_is_for_gpus(backend_of(device));
}

static void make_ready(card_list cards, const struct test *test)
{
    device_group devices = {0};
    char **obstacles = heap_zeroed(cards.count * sizeof *obstacles);
    LIST_EACH (const struct card_run, card, cards) {
        if (!card->given_up && !lacks_link_for(card->device, test))
            *LIST_ADD(devices) = card->device;
    }
    run_make_all_ready(cards.at->run, devices, obstacles);
    size_t next = 0;
    LIST_EACH (struct card_run, card, cards) {
        if (next < devices.count && devices.at[next] == card->device)
            card->given_up = obstacles[next++];
    }
    free(obstacles);
    free(devices.at);
}

/* Why the test cannot be run on a card that has been made ready, or NULL. */
static const char *obstacle(const struct card_run *card, const struct test *test)
{
    if (lacks_link_for(card->device, test))
        return device_obstacle(card->device, test);
    if (os_console_interrupted())
        return SAVED("interrupted");
    if (card->given_up)
        return card->given_up;
    if (test->by_library && library_keeps_failing(card->device))
        return SAVED("the library failed twice before");
    return device_obstacle(card->device, test);
}

static void keep_result(struct card_run *card, const struct step *step)
{
    struct result *result = &card->result;
    if (!card->given_up && result->status == RESULT_FAILED && card->run->plan->fail_fast)
        card->given_up = str_format(SAVED("%s failed"), step->test->id);
    result->test = str_copy(step->test->id);
    result->sweep = step->sweep;
    result->numa_node = step->node ? step->node->number + 1 : 0;
    if (step->earlier)
        result_keep_better(step->earlier, result);
    else
        *LIST_ADD(card->device->results) = *result;
}

/* On all the cards at once. */
static void take_step(card_list cards, const struct step *step)
{
    const struct run *run = cards.at->run;
    measurement_list measurements = {0};
    make_ready(cards, step->test);
    LIST_EACH (struct card_run, card, cards) {
        card->result = (struct result){.reason = str_copy(obstacle(card, step->test))};
        if (!card->result.reason)
            *LIST_ADD(measurements) = (struct measurement){
                .run = run, .devices = {&card->device, 1}, .step = step, .result = &card->result};
    }
    size_t count = measurements.count, next = 0;
    if (count > 0)
        run_progress(run, count > 1 ? SAVED("all cards") : measurements.at->devices.at[0]->id,
                     step->test->id);
    groups_measure(measurements);

    LIST_EACH (struct card_run, card, cards) {
        if (next < count && measurements.at[next].result == &card->result) {
            card->result.cards_at_once = count > 1 ? (int64_t)count : 0;
            if (measurements.at[next++].status == STATUS_HANG)
                card->given_up = str_format(SAVED("the driver hung in %s"), step->test->id);
        }
        keep_result(card, step);
    }
    free(measurements.at);
}

static void sweep(struct card_run *card, struct step step)
{
    struct device *device = card->device;
    const struct result *own = device_result(device, step.test->id);
    size_t most = own->status == RESULT_OK ? (size_t)own->size_bytes : 0;
    LIST(double) sizes = {0}, rates = {0};

    for (step.bytes = least_swept_bytes; step.bytes <= most; step.bytes *= 2) {
        take_step((card_list){card, 1}, &step);
        const struct result *point = &device->results.at[device->results.count - 1];
        if (point->status != RESULT_OK)
            break;
        *LIST_ADD(sizes) = (double)point->size_bytes;
        *LIST_ADD(rates) = point->value;
    }
    if (step.bytes > most) /* An unfinished curve has no peak. */
        device_result(device, step.test->id)->half_peak_bytes =
            (int64_t)stats_half_peak(sizes.at, rates.at, sizes.count);
    free(sizes.at);
    free(rates.at);
}

/* A sweep's short operations go at the host's pace, which other workers would disturb. */
static bool takes_turns(const struct step *step)
{
    return step->sweep || test_needs_link(step->test);
}

static void take_turns(card_list cards, const struct step *first, const struct step *end)
{
    make_ready(cards, first->test);
    LIST_EACH (struct card_run, card, cards) {
        for (const struct step *step = first; step < end; step++) {
            if (step->sweep)
                sweep(card, *step);
            else
                take_step((card_list){card, 1}, step);
        }
        if (cards.count > 1) /* The next card needs as much of the host's memory. */
            run_tell(card->run, card->device, VERB_TRIM);
    }
}

void run_card_tests(const struct run *run, device_group devices, const step_list *steps)
{
    card_list cards = {0};
    LIST_EACH (struct device *, device, devices)
        *LIST_ADD(cards) = (struct card_run){.run = run, .device = *device};
    for (size_t first = 0, end = 1; first < steps->count; first = end++) {
        if (!takes_turns(&steps->at[first])) {
            take_step(cards, &steps->at[first]);
            continue;
        }
        while (end < steps->count && takes_turns(&steps->at[end]))
            end++;
        take_turns(cards, steps->at + first, steps->at + end);
    }
    LIST_EACH (struct card_run, card, cards)
        free(card->given_up);
    free(cards.at);
}

void run_steps(const struct run *run, struct device *device, const step_list *steps)
{
    run_card_tests(run, (device_group){.at = &device, .count = 1}, steps);
    run_tell(run, device, VERB_CLOSE);
}
