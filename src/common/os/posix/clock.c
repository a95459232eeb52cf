#include "os/clock.h"

#include <time.h>

double os_clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void os_clock_sleep(double seconds)
{
    time_t whole = (time_t)seconds;
    struct timespec span = {whole, (long)((seconds - (double)whole) * 1e9)};
    nanosleep(&span, NULL);
}
