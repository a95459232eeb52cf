#include "kernel/team.h"

#include "base/list.h"

#include <stdlib.h>

struct job {
    const struct pattern *pattern;
    char *memory;
    size_t offset, bytes;
    struct kernel_tally *tallies; /* one for each member; NULL to fill */
};

static void work(void *argument, unsigned member, unsigned members)
{
    const struct job *job = argument;
    struct slice mine = pattern_slice(job->bytes, member, members);
    char *memory = job->memory + mine.offset;
    if (job->tallies) {
        struct kernel_tally tally = {0}; /* Local, so that members do not share a cache line. */
        pattern_check(job->pattern, memory, job->offset + mine.offset, mine.bytes, &tally);
        job->tallies[member] = tally;
    } else {
        pattern_fill(job->pattern, memory, job->offset + mine.offset, mine.bytes);
    }
}

/* For a small buffer, waking the team takes longer than the work. */
static void run(struct os_team *team, struct job *job)
{
    if (job->bytes < MIB)
        work(job, 0, 1);
    else
        os_team_run(team, work, job);
}

void team_fill(struct os_team *team, const struct pattern *pattern, void *memory, size_t offset,
               size_t bytes)
{
    run(team, &(struct job){pattern, memory, offset, bytes, NULL});
}

void team_check(struct os_team *team, const struct pattern *pattern, void *memory, size_t offset,
                size_t bytes, struct kernel_tally *tally)
{
    struct kernel_tally *tallies = heap_zeroed(os_team_size(team) * sizeof *tallies);
    run(team, &(struct job){pattern, memory, offset, bytes, tallies});
    for (unsigned member = 0; member < os_team_size(team); member++)
        pattern_tally_add(tally, &tallies[member]);
    free(tallies);
}
