#include "settings.h"

#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every call asks for several settings, so each is looked up once, and then known by its hash. */
static const char *look_up(const char *key)
{
    static struct {
        uint64_t hash;
        const char *value;
    } known[1024];
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *at = key; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    size_t slot = (hash >> 32) % (sizeof known / sizeof *known);
    if (known[slot].hash != hash) {
        char name[64];
        snprintf(name, sizeof name, FAKE_PREFIX "%s", key);
        known[slot].hash = hash;
        known[slot].value = getenv(name);
    }
    return known[slot].value;
}

const char *setting_text(const char *key, int device, const char *otherwise)
{
    static char ring[8][512];
    static unsigned next;
    const char *value = look_up(key);
    if (!value)
        return otherwise;
    for (; device > 0 && strchr(value, '|'); device--)
        value = strchr(value, '|') + 1;
    char *item = ring[next++ % 8];
    snprintf(item, sizeof ring[0], "%.*s", (int)strcspn(value, "|"), value);
    return *item ? item : otherwise;
}

double setting_number(const char *key, int device, double otherwise)
{
    const char *text = setting_text(key, device, NULL);
    return text ? strtod(text, NULL) : otherwise;
}

bool setting_is(const char *key, int device, const char *value)
{
    return strcmp(setting_text(key, device, ""), value) == 0;
}

void fake_log(const char *format, ...)
{
    const char *path = getenv("FAKE_LOG");
    FILE *log = path ? fopen(path, "ab") : NULL;
    if (!log)
        return;
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.*): it errs when one file is built several ways */
    vfprintf(log, format, arguments);
    va_end(arguments);
    fputc('\n', log);
    fclose(log);
}

void fake_violation(const char *rule)
{
    fake_log("violation: %s", rule);
    _exit(70);
}

/* By a real fault, which is the only kind that Windows has. */
static __attribute__((no_sanitize("undefined"))) void crash(void)
{
    static volatile int *volatile nowhere;
    *nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
}

void fake_hang(void)
{
    fake_log("hanging");
    for (;;)
        sleep(60);
}

int fake_fault(const char *call, int device)
{
    static long seen[FAKE_MOST_DEVICES];
    const char *fault = setting_text("FAULT", device, "");
    size_t length = strlen(call);
    if (strncmp(fault, call, length) != 0 || fault[length] != ' ')
        return 0;
    const char *action = fault + length + 1, *from = strchr(action, ' ');
    if (++seen[device] < (from ? strtol(from, NULL, 10) : 1))
        return 0;

    if (strncmp(action, "hang", 4) == 0)
        fake_hang();
    if (strncmp(action, "slow", 4) == 0)
        return (int)sleep(6);
    if (strncmp(action, "crash", 5) == 0) {
        fputs("the fake's last words\n", stderr);
        fflush(stderr);
        signal(SIGSEGV, SIG_DFL); /* Past any sanitizer: this one is meant. */
        crash();
    }
    if (strncmp(action, "exit", 4) == 0)
        _exit(0);
    char *end;
    int code = (int)strtol(action, &end, 10);
    fake_require(end > action, "a FAULT's action is known");
    return code;
}
