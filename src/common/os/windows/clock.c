#include "os/clock.h"

#include "os/windows/system.h"

double os_clock_now(void)
{
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

void os_clock_sleep(double seconds)
{
    Sleep((DWORD)(seconds * 1000) + 1);
}
