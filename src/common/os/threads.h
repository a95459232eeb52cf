/* Where this process runs, and a team of threads to work there. */
#ifndef GPUVET_OS_THREADS_H
#define GPUVET_OS_THREADS_H

#include <stdbool.h>

/* How many processors the calling thread may use. */
unsigned os_cpus_count(void);

/*
 * Keeps the calling thread to those of `cpus` ("0-15,32-47") that the process was started with, so
 * that memory it touches is placed near them. If there are none, it goes back to the whole starting
 * set and returns false. NULL asks for just that.
 */
bool os_cpus_bind(const char *cpus);

struct os_team;
typedef void os_team_job(void *argument, unsigned member, unsigned members);

/*
 * Up to `wanted` threads, as many as the system allows. With `pinned`, each keeps to a processor of
 * its own. A team that got no thread has one member: the caller.
 */
struct os_team *os_team_start(unsigned wanted, bool pinned);
unsigned os_team_size(const struct os_team *team);

/* Runs the job once on every member, and waits for them all. */
void os_team_run(struct os_team *team, os_team_job *job, void *argument);

void os_team_end(struct os_team *team);

#endif
