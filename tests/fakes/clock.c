/*
 * Preloaded, this lets a fake take over its process's monotonic clock. A fake card can then be as
 * fast as a real one, by the host's clock too, however slow and busy the test machine is.
 */
#include "settings.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

EXPORT double fake_clock_seconds; /* 0 until a fake sets it */

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC || fake_clock_seconds == 0)
        return (int)syscall(SYS_clock_gettime, clock, time);
    time->tv_sec = (time_t)fake_clock_seconds;
    time->tv_nsec = (long)((fake_clock_seconds - (double)time->tv_sec) * 1e9);
    return 0;
}
