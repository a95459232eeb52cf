#include "render/render.h"

#include "base/units.h"
#include "measure/tests.h"

#include <stdlib.h>
#include <string.h>

const struct format formats[] = {
    {"text", {".txt", ".log"}, render_text},
    {"json", {".json"}, render_json},
    {"csv", {".csv"}, render_csv},
    {NULL, {NULL}, NULL},
};

void render_json(const struct report *report, struct style style, struct text *out)
{
    json_t *json = record_write(&report_record, report);
    char *text = json_dumps(json, JSON_INDENT(1) | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(6));
    (void)style;
    text_add(out, "%s\n", text);
    free(text);
    json_decref(json);
}

struct phrase render_label(const struct result *result)
{
    const struct test *test = test_find(result->test);
    const char *label = test ? test->label : result->test, *node = strstr(label, "node");
    if (!node || !result->numa_node)
        return phrase_format("%s", label);
    return phrase_format("%.*s%s%s", (int)(node - label), label, result_place(result).at,
                         node + strlen("node"));
}

static char *render_array(const json_t *array, const char *separator)
{
    struct text text = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        struct phrase number = phrase_format("%lld", (long long)json_integer_value(item));
        text_join(&text, separator, json_is_string(item) ? json_string_value(item) : number.at);
    }
    return text.at ? text.at : text_copy("none");
}

char *render_property(const json_t *properties, enum property id)
{
    const json_t *value = property_value(properties, id);
    long long number = json_integer_value(value);
    if (!value)
        return NULL;
    switch (property_table[id].form) {
    case FORM_TEXT:
        return text_copy(json_string_value(value));
    case FORM_TEXTS:
        return render_array(value, ", ");
    case FORM_EXTENT:
        return render_array(value, " x ");
    case FORM_FLAG:
        return text_copy(json_is_true(value) ? "yes" : "no");
    case FORM_BYTES:
        return number < (long long)KIB
                   ? text_format("%lld bytes", number)
                   : text_format("%s (%lld bytes)", units_bytes((uint64_t)number).at, number);
    case FORM_KHZ:
        return text_format("%.0f MHz", (double)number / 1e3);
    case FORM_BITS:
        return text_format("%lld bits", number);
    case FORM_RATE:
        return text_format("%s GB/s", units_figure(json_number_value(value)).at);
    default:
        return text_format("%lld", number);
    }
}
