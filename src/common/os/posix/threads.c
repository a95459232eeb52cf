#include "os/threads.h"

#include "base/list.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>

struct member {
    struct os_team *team;
    pthread_t thread;
    sem_t go;
};

struct os_team {
    struct member *members;
    unsigned count;
    os_team_job *job; /* NULL tells the members to leave */
    void *argument;
    sem_t done;
};

static cpu_set_t current_cpus(void)
{
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) != 0)
        CPU_ZERO(&set);
    return set;
}

unsigned os_cpus_count(void)
{
    cpu_set_t set = current_cpus();
    return (unsigned)GREATER(CPU_COUNT(&set), 1);
}

static cpu_set_t parse_cpus(const char *list)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    while (list && *list >= '0' && *list <= '9') {
        char *end;
        unsigned long first = strtoul(list, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &set);
        list = end + (*end == ',');
    }
    return set;
}

bool os_cpus_bind(const char *cpus)
{
    static cpu_set_t granted;
    if (CPU_COUNT(&granted) == 0)
        granted = current_cpus();

    cpu_set_t near = parse_cpus(cpus);
    CPU_AND(&near, &near, &granted);
    bool any = CPU_COUNT(&near) > 0;
    sched_setaffinity(0, sizeof near, any ? &near : &granted);
    return any;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue; /* a signal */
}

static void *member_main(void *argument)
{
    struct member *member = argument;
    struct os_team *team = member->team;
    for (await(&member->go); team->job; await(&member->go)) {
        team->job(team->argument, (unsigned)(member - team->members), team->count);
        sem_post(&team->done);
    }
    return NULL;
}

/* Moves the lowest processor of `spare` to the thread. */
static void pin(pthread_t thread, cpu_set_t *spare)
{
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, spare)) {
            cpu_set_t one;
            CPU_ZERO(&one);
            CPU_SET(cpu, &one);
            CPU_CLR(cpu, spare);
            pthread_setaffinity_np(thread, sizeof one, &one);
            return;
        }
    }
}

struct os_team *os_team_start(unsigned wanted, bool pinned)
{
    cpu_set_t spare = current_cpus();
    struct os_team *team = heap_zeroed(sizeof *team);
    team->members = heap_zeroed(wanted * sizeof *team->members);
    sem_init(&team->done, 0, 0);

    for (; team->count < wanted; team->count++) {
        struct member *member = &team->members[team->count];
        member->team = team;
        sem_init(&member->go, 0, 0);
        if (pthread_create(&member->thread, NULL, member_main, member) != 0)
            break;
        if (pinned)
            pin(member->thread, &spare);
    }
    return team;
}

unsigned os_team_size(const struct os_team *team)
{
    return GREATER(team->count, 1);
}

static void wake(struct os_team *team, os_team_job *job, void *argument)
{
    team->job = job;
    team->argument = argument;
    for (unsigned i = 0; i < team->count; i++)
        sem_post(&team->members[i].go);
}

void os_team_run(struct os_team *team, os_team_job *job, void *argument)
{
    if (team->count == 0)
        job(argument, 0, 1);
    wake(team, job, argument);
    for (unsigned i = 0; i < team->count; i++)
        await(&team->done);
}

void os_team_end(struct os_team *team)
{
    wake(team, NULL, NULL);
    for (unsigned i = 0; i < team->count; i++)
        pthread_join(team->members[i].thread, NULL);
    free(team->members);
    free(team);
}
