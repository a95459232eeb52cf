/* Figures in the text report: a list with bars for one device, a table for many. */
#include "render/text.h"

#include "base/units.h"
#include "measure/tests.h"

enum {
    LABEL_END = 21,
    VALUE_END = 28,
    BAR_START = 36,
    BAR_WIDTH = 10,
    SHARE_END = 51,
    REMARK_START = 62,
    CELL_WIDTH = 10,
    TABLE_COLUMNS = 8,
};

static const char *label_of(const struct result *result)
{
    const struct test *test = test_find(result->test);
    return test ? test->label : result->test;
}

static struct phrase percent(const struct result *result)
{
    return phrase_format("%.0f%%", 100 * result->value / result->ceiling);
}

static void put_figure(struct pen *pen, const struct result *result)
{
    size_t remark = BAR_START;
    pen_right(pen, VALUE_END, units_figure(result->value).at);
    pen_put(pen, " %s", result->unit);
    if (result->ceiling > 0) {
        pen_tab(pen, BAR_START);
        pen_bar(pen, result->value / result->ceiling, BAR_WIDTH);
        pen_right(pen, SHARE_END, percent(result).at);
        pen_put(pen, " of %s", units_figure(result->ceiling).at);
        remark = REMARK_START;
    }
    LIST_EACH (const struct part, part, result->parts) {
        pen_tab(pen, remark);
        pen_ink(pen, INK_DIM, "%s%s %s", part == result->parts.at ? "" : "+ ", part->test,
                units_figure(part->value).at);
    }
    if (result->parts.count == 0 && !text_equal(result->counted, "once")) {
        pen_tab(pen, remark);
        pen_ink(pen, INK_DIM, "%s", result->counted);
    }
}

static void put_details(struct pen *pen, const struct result *result)
{
    pen_put(pen, "    %s", result->test);
    pen_item(pen, "%s", units_bytes((uint64_t)result->size_bytes).at);
    pen_item(pen, "%s clock", result->clock);
    if (result->shape)
        pen_item(pen, "%s", result->shape);
    pen_item(pen, "%s verified", units_bytes((uint64_t)result->verified_bytes).at);
    pen_end_line(pen);
    pen_put(pen, "    samples");
    LIST_EACH (const double, sample, result->samples)
        pen_put(pen, " %.5g", *sample);
    pen_end_line(pen);
}

/* What there is to say of a result beside its figure. */
static bool says(const struct result *result, const char *remark)
{
    return (result->status == RESULT_SKIPPED && text_equal(result->reason, remark)) ||
           text_list_has(&result->notes, remark);
}

/* A remark that holds for several tests is made once, at the first of them. */
static void put_remark(struct pen *pen, const char *subject, const struct device *device,
                       const struct result *first, const char *remark)
{
    for (const struct result *earlier = device->results.at; earlier < first; earlier++) {
        if (says(earlier, remark))
            return;
    }
    pen_put(pen, "  %s%s", subject, first->status == RESULT_SKIPPED ? "skipped " : "");
    LIST_EACH (const struct result, result, device->results) {
        if (says(result, remark))
            pen_put(pen, "%s%s", result == first ? "" : ", ", result->test);
    }
    pen_put(pen, ": %s", remark);
    pen_end_line(pen);
}

static void put_remarks(struct pen *pen, const char *subject, const struct device *device)
{
    LIST_EACH (const struct result, result, device->results) {
        if (result->status == RESULT_SKIPPED)
            put_remark(pen, subject, device, result, result->reason);
        LIST_EACH (char *, note, result->notes)
            put_remark(pen, subject, device, result, *note);
    }
    if (device->link.doubt == DOUBT_BYPASSED) {
        pen_put(pen, "  %scopies ran faster than this link could carry them, so it is not judged",
                subject);
        pen_end_line(pen);
    }
}

void text_put_results(struct pen *pen, const struct device *device)
{
    LIST_EACH (const struct result, result, device->results) {
        if (result->status == RESULT_SKIPPED)
            continue;
        pen_put(pen, "  %s", label_of(result));
        if (result->status == RESULT_OK) {
            put_figure(pen, result);
        } else {
            pen_tab(pen, VALUE_END - 4);
            pen_ink(pen, INK_BAD, "FAILED");
        }
        pen_end_line(pen);
        if (pen->style.verbose && result->status == RESULT_OK)
            put_details(pen, result);
    }
    pen_gap(pen);
    put_remarks(pen, "", device);
}

static void put_cell(struct pen *pen, size_t end, const struct result *result)
{
    if (result && result->status == RESULT_OK) {
        pen_right(pen, end - 4, units_figure(result->value).at);
        if (result->ceiling > 0)
            pen_right(pen, end, percent(result).at);
    } else if (result && result->status == RESULT_FAILED) {
        pen_tab(pen, end - 6);
        pen_ink(pen, INK_BAD, "FAILED");
    } else {
        pen_right(pen, end, "skipped");
    }
}

static void put_columns(struct pen *pen, const struct device *devices, size_t count)
{
    pen_gap(pen);
    pen_ink(pen, INK_DIM, "  GB/s, %% of ceiling");
    for (size_t i = 0; i < count; i++)
        pen_right(pen, LABEL_END + (i + 1) * CELL_WIDTH, devices[i].id);
    pen_end_line(pen);

    LIST_EACH (const struct result, row, devices[0].results) {
        pen_put(pen, "  %s", label_of(row));
        for (size_t i = 0; i < count; i++)
            put_cell(pen, LABEL_END + (i + 1) * CELL_WIDTH, device_result(&devices[i], row->test));
        pen_end_line(pen);
    }
}

void text_put_table(struct pen *pen, const struct report *report)
{
    for (size_t first = 0; first < report->devices.count; first += TABLE_COLUMNS)
        put_columns(pen, report->devices.at + first,
                    LESSER(report->devices.count - first, TABLE_COLUMNS));
    pen_gap(pen);
    pen_ink(pen, INK_DIM, "  Copies within a card count read + write; both ways is their sum.");
    pen_end_line(pen);
    LIST_EACH (const struct device, device, report->devices)
        put_remarks(pen, phrase_format("%s  ", device->id).at, device);
}
