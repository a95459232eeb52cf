/* CSV: a row for each result or, from `query`, for each device. Every row carries the verdict. */
#include "render/render.h"

#include <stdlib.h>
#include <string.h>

/* One function writes both the heading and the cells of a column, so they cannot drift apart. */
struct row {
    struct text *out;
    bool is_heading;
    bool started;
};

static const struct device no_device;

static void put_text(struct row *row, const char *column, const char *text)
{
    const char *cell = row->is_heading ? column : text ? text : "";
    bool quoted = strpbrk(cell, ",\"\r\n") != NULL;
    /* A spreadsheet would run a cell that starts like a formula. */
    bool formula = *cell && strchr("=+-@\t\r", *cell);

    text_add(row->out, "%s%s%s", row->started ? "," : "", quoted ? "\"" : "", formula ? "'" : "");
    while (*cell) {
        size_t control = strchr("\t\r\n", *cell) ? 0 : text_control_length(cell);
        text_add_bytes(row->out, control ? "?" : cell, 1);
        if (*cell == '"')
            text_add_bytes(row->out, cell, 1);
        cell += control ? control : 1;
    }
    text_add(row->out, "%s", quoted ? "\"" : "");
    row->started = true;
}

static void put_real(struct row *row, const char *column, double value)
{
    put_text(row, column, value != 0 ? phrase_format("%.6g", value).at : NULL);
}

static void put_count(struct row *row, const char *column, int64_t value)
{
    put_text(row, column, value ? phrase_format("%lld", (long long)value).at : NULL);
}

static void put_result(struct row *row, const struct result *result)
{
    put_text(row, "test", result->test);
    put_text(row, "status", result->test ? result_status_names[result->status] : NULL);
    put_real(row, "value", result->value);
    put_text(row, "unit", result->unit);
    put_real(row, "ceiling", result->ceiling);
    put_text(row, "counted", result->counted);
    put_count(row, "size_bytes", result->size_bytes);
    put_text(row, "verified", result->verified ? "true" : "false");
    put_text(row, "reason", result->reason);
    put_text(row, "to", result->to);
    put_text(row, "route", result->route ? route_names[result->route] : NULL);
    put_text(row, "numa_node",
             result->numa_node ? phrase_format("%d", (int)result->numa_node - 1).at : NULL);
    put_text(row, "sweep", result->sweep ? "true" : NULL);
}

/* Numbers stay bare, in the unit that the column's name gives. */
static void put_properties(struct row *row, const json_t *properties)
{
    for (enum property id = 0; id < PROP_COUNT; id++) {
        const json_t *value = property_value(properties, id);
        char *cell = json_is_number(value) || json_is_boolean(value)
                         ? json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6))
                         : render_property(properties, id);
        put_text(row, property_table[id].key, cell);
        free(cell);
    }
}

/* The device's own findings, and those that belong to no listed device. */
static void put_findings(struct row *row, const struct report *report, const char *device)
{
    struct text ids = {0};
    LIST_EACH (const struct finding, finding, report->findings) {
        bool anothers = false;
        LIST_EACH (const struct device, other, report->devices)
            anothers = anothers ||
                       (text_equal(finding->device, other->id) && !text_equal(other->id, device));
        if (!anothers)
            text_join(&ids, " ", finding->id);
    }
    put_text(row, "findings", ids.at);
    free(ids.at);
}

static void put_row(struct row row, const struct report *report, const struct device *device,
                    const struct result *result)
{
    put_text(&row, "host", report->host.name);
    put_text(&row, "label", report->label);
    put_text(&row, "device", device->id);
    put_text(&row, "vendor", device->id ? vendor_names[device->vendor] : NULL);
    put_text(&row, "name", device->name);
    put_text(&row, "arch", device->arch);
    put_text(&row, "pci", device->pci);
    put_count(&row, "link_gen", device->link.gen);
    put_count(&row, "link_width", device->link.width);
    put_text(&row, "verdict", verdict_names[report->verdict]);
    put_findings(&row, report, device->id);
    if (report_is_query(report))
        put_properties(&row, device->properties);
    else
        put_result(&row, result);
    text_add(row.out, "\n");
}

/* A pair's row is its source's. All cards at once have a row for the total, and one for each share.
 */
static void put_joint_rows(struct row cells, const struct report *report,
                           const struct result *result)
{
    const struct device *from = report_device(report, result->from);
    put_row(cells, report, from ? from : &no_device, result);
    LIST_EACH (const struct part, part, result->parts) {
        const struct device *device = report_device(report, part->device);
        struct result share = *result;
        share.value = part->value;
        share.counted = "this card's share";
        if (device && !from)
            put_row(cells, report, device, &share);
    }
}

void render_csv(const struct report *report, struct style style, struct text *out)
{
    struct row heading = {out, true, false}, cells = {out, false, false};
    struct text answers = {0};
    (void)style;

    LIST_EACH (const struct runtime, runtime, report->backends) {
        if (runtime->reason)
            text_add(&answers, "%s%s: %s", answers.at ? "; " : "", runtime->name, runtime->reason);
    }
    struct result no_result = {.reason = answers.at};
    put_row(heading, report, &no_device, &no_result);
    if (report->devices.count == 0)
        put_row(cells, report, &no_device, &no_result);
    LIST_EACH (const struct device, device, report->devices) {
        if (report_is_query(report))
            put_row(cells, report, device, &no_result);
        LIST_EACH (const struct result, result, device->results)
            put_row(cells, report, device, result);
    }
    LIST_EACH (const struct result, result, report->results)
        put_joint_rows(cells, report, result);
    free(answers.at);
}
