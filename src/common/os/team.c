#include "os/threads.h"

#include "base/list.h"
#include "os/native.h"

#include <stdlib.h>

struct hand {
    struct os_team *team;
    struct os_thread *thread;
    struct os_semaphore *go;
};

struct os_team {
    struct hand *hands;
    unsigned count;
    os_team_job *job; /* NULL tells the members to leave */
    void *argument;
    struct os_semaphore *done;
};

static void serve(void *argument)
{
    struct hand *hand = argument;
    struct os_team *team = hand->team;
    for (os_semaphore_wait(hand->go); team->job; os_semaphore_wait(hand->go)) {
        team->job(team->argument, (unsigned)(hand - team->hands), team->count);
        os_semaphore_post(team->done);
    }
}

struct os_team *os_team_start(unsigned wanted, bool pinned)
{
    struct os_team *team = heap_zeroed(sizeof *team);
    team->hands = heap_zeroed(wanted * sizeof *team->hands);
    team->done = os_semaphore_make();
    for (; team->count < wanted; team->count++) {
        struct hand *hand = &team->hands[team->count];
        *hand = (struct hand){team, NULL, os_semaphore_make()};
        hand->thread = os_thread_start(serve, hand, pinned ? (int)team->count : -1);
        if (!hand->thread) {
            os_semaphore_free(hand->go);
            break;
        }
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
        os_semaphore_post(team->hands[i].go);
}

void os_team_run(struct os_team *team, os_team_job *job, void *argument)
{
    if (team->count == 0)
        job(argument, 0, 1);
    wake(team, job, argument);
    for (unsigned i = 0; i < team->count; i++)
        os_semaphore_wait(team->done);
}

void os_team_end(struct os_team *team)
{
    wake(team, NULL, NULL);
    for (unsigned i = 0; i < team->count; i++) {
        os_thread_join(team->hands[i].thread);
        os_semaphore_free(team->hands[i].go);
    }
    os_semaphore_free(team->done);
    free(team->hands);
    free(team);
}
