/*
 * Preloaded, this lets a fake take over its process's monotonic clock. A fake card can then be as
 * fast as a real one, by the host's clock too, however slow and busy the test machine is. Time then
 * passes only when the fake says so; with FAKE_HOST_TAKES_TIME it runs by itself as well, and
 * if that is "cpu", only while this process has a processor. FAKE_CPUS is the number of processors
 * that the process seems to be allowed.
 */
#include "settings.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool taken, runs;
static clockid_t source = CLOCK_MONOTONIC;
static double shift;

static double real_seconds(void)
{
    struct timespec time;
    syscall(SYS_clock_gettime, source, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

EXPORT void fake_clock_shift(double seconds)
{
    if (!taken) {
        const char *how = getenv("FAKE_HOST_TAKES_TIME");
        runs = how != NULL;
        source = how && strcmp(how, "cpu") == 0 ? CLOCK_PROCESS_CPUTIME_ID : source;
        shift = runs ? 0 : 1;
        taken = true;
    }
    shift += seconds;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC || !taken)
        return (int)syscall(SYS_clock_gettime, clock, time);
    double seconds = shift + (runs ? real_seconds() : 0);
    time->tv_sec = (time_t)seconds;
    time->tv_nsec = (long)((seconds - (double)time->tv_sec) * 1e9);
    return 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORT int nanosleep(const struct timespec *span, struct timespec *left)
{
    if (!taken)
        return (int)syscall(SYS_nanosleep, span, left);
    shift += (double)span->tv_sec + (double)span->tv_nsec * 1e-9;
    return 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORT int sched_getaffinity(pid_t process, size_t size, cpu_set_t *set)
{
    const char *count = getenv("FAKE_CPUS");
    memset(set, 0, size);
    if (!count)
        return syscall(SYS_sched_getaffinity, process, size, set) < 0 ? -1 : 0;
    for (size_t cpu = 0; cpu < strtoul(count, NULL, 10); cpu++)
        CPU_SET_S(cpu, size, set);
    return 0;
}
