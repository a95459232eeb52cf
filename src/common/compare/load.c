#include "compare/load.h"

#include "logs/logs.h"
#include "os/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const size_t largest_file = 64 * MIB;
static const char schema_key[] = "\"schema\"";

static char *read_json(const json_t *json, struct report *report)
{
    const char *schema = json_string_value(json_object_get(json, "schema"));
    if (text_starts(schema, "gpuvet/") && !text_equal(schema, REPORT_SCHEMA))
        return text_format("its format is %.40s, and this gpuvet reads " REPORT_SCHEMA
                           "; use a newer one",
                           schema);
    if (!text_equal(schema, REPORT_SCHEMA))
        return schema ? text_format("it is %.40s, not a gpuvet report", schema)
                      : text_copy("it is JSON, but not a gpuvet report");

    char *flaw = record_check(&report_record, json);
    if (flaw)
        text_replace(&flaw, text_format("the report is damaged: %s", flaw));
    else
        record_read(&report_record, json, report);
    return flaw;
}

/* A saved terminal session has a prompt above the report. Gives NULL for what may be a log. */
static const char *find_json(const char *text)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += strspn(line, " \t\r\n");
        if (*line != '{')
            continue;
        const char *key = line + 1 + strspn(line + 1, " \t\r\n");
        bool alone = line == text + strspn(text, " \t\r\n");
        return text_starts(key, "\"nvbandwidth\"") || !(alone || strstr(line, schema_key)) ? NULL
                                                                                           : line;
    }
    return NULL;
}

static char *read_text(const char *text, struct report *report)
{
    const char *start = find_json(text);
    if (!text[strspn(text, " \t\r\n")])
        return text_copy("it is empty");
    if (!start)
        return logs_read(text, report);

    json_error_t error;
    json_t *json = json_loads(start, JSON_DISABLE_EOF_CHECK, &error);
    char *complaint;
    if (!json && text_contains(error.text, "depth"))
        complaint = text_copy("it is nested too deeply");
    else if (!json)
        complaint =
            text_format("its JSON is cut short or broken: %s, at line %d", error.text, error.line);
    else if (strchr(start + error.position, '{'))
        complaint = text_copy(
            "more JSON follows the report; give each node a file, with --output '%h.json'");
    else
        complaint = read_json(json, report);
    json_decref(json);
    return complaint;
}

char *load_bytes(const char *bytes, size_t count, struct report *report)
{
    char *decoded = NULL, *complaint;
    if (text_starts(bytes, "\xff\xfe") || text_starts(bytes, "\xfe\xff")) {
        decoded = os_file_decode_utf16(bytes, count);
        complaint =
            decoded ? read_text(decoded, report) : text_copy("its UTF-16 is cut short or broken");
    } else if (strlen(bytes) < count) {
        complaint = text_copy(
            "it has zero bytes, so it is not text, or is UTF-16 without a byte-order mark");
    } else {
        complaint = read_text(text_starts(bytes, "\xef\xbb\xbf") ? bytes + 3 : bytes, report);
    }
    if (complaint)
        record_clear(&report_record, report);
    free(decoded);
    return complaint;
}

char *load_file(const char *path, struct report *report)
{
    struct text content;
    int error = os_file_read_whole(path, largest_file, &content);
    char *complaint = error == EFBIG ? text_copy("it is over 64 MiB")
                      : error        ? text_copy(strerror(error))
                                     : load_bytes(content.at, content.length, report);
    free(content.at);
    return complaint;
}
