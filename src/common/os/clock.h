/* Time. */
#ifndef GPUVET_OS_CLOCK_H
#define GPUVET_OS_CLOCK_H

/* Seconds from an arbitrary start. Never goes back. */
double os_clock_now(void);

void os_clock_sleep(double seconds);

#endif
