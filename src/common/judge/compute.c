/* Findings about arithmetic that no one worker can see: its rate, and what like cards gave. */
#include "judge/rules.h"

#include "model/peaks.h"

/* The kernels should reach 95%. The rest is room for a clock that falls between its readings. */
static const double least_share_per_clock = 0.6;

/* A library without a card's kernels gives under a tenth. A fixed shape gives four fifths. */
static const double least_share_of_typical = 0.5;

/* RDNA3's sheet counts a second issue, which the kernel may not get. */
static const double least_healthy_share_of_sheet = 0.45;

/*
 * Gives the result's test if it measured the rate of arithmetic; else NULL. `result` may be NULL.
 */
static const struct test *arithmetic_of(const struct result *result)
{
    const struct test *test = result ? test_find(result->test) : NULL;
    return test && test->number != NUMBER_NONE && result->status == RESULT_OK ? test : NULL;
}

static const struct card_model *model_of(const struct report *report, const struct device *device)
{
    return card_model_match(&report->host, device).model;
}

/* A mask, as DTK's launcher sets, may leave a process fewer units than the card has. */
static double operations_per_clock(const struct device *device, const struct result *result)
{
    int64_t units = property_number(device->properties, PROP_COMPUTE_UNITS);
    units = result->units_seen ? LESSER(result->units_seen, units) : units;
    double clocks = (double)units * result->core_clock_mhz * 1e6;
    return clocks > 0 ? result->value * test_unit(test_find(result->test))->scale / clocks : 0;
}

/* A model that is only a guess may be one with more FP64. */
static double expected_per_clock(const struct report *report, const struct device *device,
                                 const struct result *result)
{
    struct model_match match = card_model_match(&report->host, device);
    return peaks_per_clock(device, match.certain ? match.model : NULL, test_find(result->test));
}

bool judge_is_judged_by_clock(const struct report *report, const struct device *device,
                              const struct result *result)
{
    return arithmetic_of(result) && operations_per_clock(device, result) > 0 &&
           expected_per_clock(report, device, result) > 0;
}

static bool is_slow_for_clock(const struct report *report, const struct device *device,
                              const struct result *result)
{
    return judge_is_judged_by_clock(report, device, result) &&
           operations_per_clock(device, result) <
               least_share_per_clock * expected_per_clock(report, device, result);
}

/* 0 if none is published, or the product was too small to be held to it. */
static double typical_of(const struct report *report, const struct device *device,
                         const struct result *result)
{
    const struct test *test = arithmetic_of(result);
    double typical = test ? peaks_typical(device, model_of(report, device), test) : 0;
    return typical > 0 && judge_is_long_enough(result, typical) ? typical : 0;
}

static bool is_far_below_typical(const struct report *report, const struct device *device,
                                 const struct result *result)
{
    return result && result->value < least_share_of_typical * typical_of(report, device, result);
}

bool judge_is_slow_arithmetic(const struct report *report, const struct device *device,
                              const struct result *result)
{
    return is_slow_for_clock(report, device, result) ||
           is_far_below_typical(report, device, result);
}

void judge_store_peaks(const struct report *report, struct device *device)
{
    const struct card_model *model = model_of(report, device);
    LIST_EACH (struct result, result, device->results) {
        const struct test *test = arithmetic_of(result);
        if (!test)
            continue;
        result->ceiling = peaks_of_sheet(device, model, test);
        result->typical = peaks_typical(device, model, test);
    }
}

/* That takes a figure to hold fp32 to. A card that is held at a low clock is not healthy. */
static bool has_healthy_kernels(const struct report *report, const struct device *device)
{
    const struct result *own = device_result(device, "fp32");
    const struct card_model *model = model_of(report, device);
    if (!arithmetic_of(own) || !model || is_slow_for_clock(report, device, own))
        return false;
    double sheet = model->fp32 > 0
                       ? model->fp32
                       : peaks_per_clock(device, model, arithmetic_of(own)) * 1e-9 *
                             (double)property_number(device->properties, PROP_CLOCK) * model->units;
    return sheet > 0 && own->value >= least_healthy_share_of_sheet * sheet;
}

/* On every card of the model whose figure says anything. Just one that is quick clears it. */
static bool is_library_slow(const struct report *report, const struct device *device,
                            const struct result *result)
{
    LIST_EACH (const struct device, other, report->devices) {
        const struct result *theirs = device_result(other, result->test);
        if (model_of(report, other) != model_of(report, device) ||
            typical_of(report, other, theirs) == 0 || judge_is_busy(report, other))
            continue;
        if (theirs->attempts < 2 || !is_far_below_typical(report, other, theirs) ||
            !has_healthy_kernels(report, other))
            return false;
    }
    return true;
}

static void judge_library(struct report *report, const struct device *device,
                          const struct result *result)
{
    struct model_match match = card_model_match(&report->host, device);
    if (!is_far_below_typical(report, device, result) || !is_library_slow(report, device, result))
        return;
    struct finding *finding =
        finding_add_once(report, FINDING_LIBRARY_SLOW, .with = {{"library", result->library}});
    if (!match.certain || match.model->gemm.kind == FIGURE_UNCERTAIN)
        finding->severity = SEVERITY_INFO;
    add_evidence(finding, "{test} on {card}: {figure} {unit}, where {typical} is typical",
                 result->test, device->id, AS_FIGURE(result->value), judge_unit(result),
                 AS_FIGURE(result->typical));
}

static void judge_against_clock(struct report *report, const struct device *device,
                                const struct result *result)
{
    if (result->attempts < 2 || !is_slow_for_clock(report, device, result))
        return;
    struct finding *finding = finding_add_once(report, FINDING_COMPUTE_SLOW, .device = device->id);
    /* NVIDIA holds a mining card's multiply-adds back: a CMP 170HX does a thirtieth of them. */
    if (property_flag(device->properties, PROP_PARTITION) ||
        property_flag(device->properties, PROP_VGPU) || str_contains(device->name, " CMP "))
        finding->severity = SEVERITY_INFO;
    add_evidence(
        finding,
        "{test}: {figure} {unit} at {clock} MHz is {found} a unit and clock, not {expected}",
        result->test, AS_FIGURE(result->value), judge_unit(result),
        AS_INTEGER(result->core_clock_mhz), AS_FIGURE(operations_per_clock(device, result)),
        AS_FIGURE(expected_per_clock(report, device, result)));
}

void judge_compute_speed(struct report *report, const struct device *device)
{
    LIST_EACH (struct result, result, device->results) {
        judge_against_clock(report, device, result);
        judge_library(report, device, result);
        if (typical_of(report, device, result) > 0)
            result_add_basis(result, BASIS_TYPICAL);
    }
}

/* The other card's digest of the same product by the same library, or NULL. */
static const char *like_digest(const struct device *device, const struct result *result,
                               const struct device *other)
{
    const struct result *theirs = device_result(other, result->test);
    bool same = theirs && theirs->matrix_size == result->matrix_size &&
                str_equal(theirs->library, result->library) &&
                judge_are_alike(device, other, LIMIT_COMPUTE);
    return same ? theirs->digest : NULL;
}

static unsigned votes_for(const struct report *report, const struct device *device,
                          const struct result *result, const char *digest)
{
    unsigned votes = 0;
    LIST_EACH (const struct device, other, report->devices)
        votes += str_equal(like_digest(device, result, other), digest);
    return votes;
}

/*
 * Two faulty cards would hardly err alike, so a card is at fault only if it stands alone against
 * several. Two groups point to something else that tells the cards apart.
 */
static void judge_digest(struct report *report, const struct device *device,
                         const struct result *result)
{
    const struct device *rival = NULL;
    unsigned own = votes_for(report, device, result, result->digest), most = 0;
    LIST_EACH (const struct device, other, report->devices) {
        const char *digest = like_digest(device, result, other);
        unsigned votes =
            str_equal(digest, result->digest) ? 0 : votes_for(report, device, result, digest);
        rival = votes > most ? other : rival;
        most = GREATER(most, votes);
    }
    if (!rival || own > most)
        return;
    enum finding_kind kind =
        own == 1 && most > 1 ? FINDING_COMPUTE_WRONG_OUTVOTED : FINDING_COMPUTE_WRONG_DISPUTED;
    add_evidence(finding_add_once(report, kind, .device = device->id),
                 "{test}: its digest is {digest}; {count} gave {theirs}, such as {other}",
                 result->test, result->digest, AS_INTEGER(most), like_digest(device, result, rival),
                 rival->id);
}

void judge_digests(struct report *report, const struct criteria *criteria,
                   const struct device *device)
{
    (void)criteria;
    LIST_EACH (const struct result, result, device->results) {
        if (result->digest)
            judge_digest(report, device, result);
    }
}
