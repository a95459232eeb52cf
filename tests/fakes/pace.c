#include "pace.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <time.h>

static bool shift(double seconds)
{
    static void (*shifter)(double seconds);
    static bool looked;
    if (!looked)
        shifter = (void (*)(double))dlsym(RTLD_DEFAULT, "fake_clock_shift");
    looked = true;
    if (shifter)
        shifter(seconds);
    return shifter != NULL;
}

double pace_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void pace_pass_until(double time)
{
    double left = time - pace_now();
    if (left > 0 && !shift(left)) {
        while (pace_now() < time)
            continue;
    }
}

void pace_forget_since(double start)
{
    shift(start - pace_now());
}
