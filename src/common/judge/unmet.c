/* Findings from --expect. What was not seen does not meet an expectation. */
#include "judge/rules.h"

#include "base/units.h"

/* ECC and the driver's reservation take up to this much of what the box says. */
static const double memory_share = 0.88;

static text_list *unmet(struct report *report, const struct device *device, const char *expected)
{
    return &finding_add(report, "expectation-unmet", SEVERITY_FAIL, device ? device->id : NULL,
                        NULL, "Expected %s.", expected)
                ->evidence;
}

static bool is_usable(const struct report *report, const struct device *device)
{
    return device_is_gpu(device) && !device_has_failed(device) &&
           (report_is_query(report) || device_was_measured(device));
}

void judge_count(struct report *report, const struct criteria *criteria)
{
    int expected = (int)criteria->expected.count, usable = 0, listed = 0;
    LIST_EACH (const struct device, device, report->devices) {
        listed += device_is_gpu(device);
        usable += is_usable(report, device);
    }
    if (expected && usable != expected)
        text_list_add(unmet(report, NULL, phrase_format("a count of %d usable GPUs", expected).at),
                      "%d usable, of %d listed", usable, listed);
}

static void judge_expected_link(struct report *report, struct pcie_state least,
                                const struct device *device)
{
    const struct link *link = &device->link;
    /* `query` sees the link idle, and so can only tell what it is able to do. */
    bool idle = report_is_query(report);
    struct pcie_state state =
        idle ? (struct pcie_state){link->max_gen, link->max_width} : link_state(link);
    if (state.gen >= least.gen && state.width >= least.width)
        return;
    struct phrase wanted = phrase_format(
        "a link of at least %s%s", least.gen ? phrase_format("gen%d", (int)least.gen).at : "",
        least.width ? phrase_format("x%d", (int)least.width).at : "");
    text_list *evidence = unmet(report, device, wanted.at);
    if (!state.gen)
        text_list_add(evidence, "no link can be seen");
    else
        text_list_add(evidence, "%s %s gen%dx%d", link->at, idle ? "supports" : "runs at",
                      (int)state.gen, (int)state.width);
}

static void judge_floor(struct report *report, const struct device *device, const char *test,
                        double least)
{
    const struct result *result = device_result(device, test);
    bool measured = result && result->status == RESULT_OK;
    if (measured && result->value >= least)
        return;
    text_list *evidence =
        unmet(report, device, phrase_format("%s of at least %g GB/s", test, least).at);
    if (measured)
        text_list_add(evidence, "measured %.5g GB/s", result->value);
    else
        text_list_add(evidence, "not measured: %s",
                      result ? result->reason : "the test was not run");
}

void judge_expectations(struct report *report, const struct criteria *criteria,
                        const struct device *device)
{
    const struct expectations *expected = &criteria->expected;
    uint64_t memory = (uint64_t)property_number(device->properties, PROP_MEMORY);

    if (expected->name && !text_contains_any_case(device->name, expected->name))
        text_list_add(
            unmet(report, device, phrase_format("a name with '%.60s'", expected->name).at),
            "it is %s", device->name ? device->name : "unknown");
    if ((double)memory < memory_share * (double)expected->memory_bytes)
        text_list_add(
            unmet(report, device,
                  phrase_format("%s of memory", units_bytes(expected->memory_bytes).at).at),
            "it has %s", memory ? units_bytes(memory).at : "an unknown amount");
    judge_expected_link(report, expected->link, device);
    for (size_t i = 0; i < TEST_COUNT; i++) {
        if (expected->floors[i] > 0)
            judge_floor(report, device, tests[i].id, expected->floors[i]);
    }
}
