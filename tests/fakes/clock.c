/*
 * Preloaded, this lets a fake take over its process's monotonic clock. A fake card can then be as
 * fast as a real one, by the host's clock too, however slow and busy the test machine is. Time then
 * passes only when the fake says so; with FAKE_HOST_TAKES_TIME it runs by itself as well, and
 * if that is "cpu", only while this process has a processor. FAKE_CPUS is the number of processors
 * that the process seems to be allowed.
 *
 * With FAKE_SHARED_CLOCK, which names a file, a whole node is simulated. Each process has a clock
 * of its own, which a message sets forward to when it was sent, so that processes overlap as they
 * would with processors to spare. It counts the processor time of the main thread, and that of the
 * others divided by FAKE_HOST_THREADS.
 */
#include "settings.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool taken, runs;
static clockid_t source = CLOCK_MONOTONIC;
static double shift;

static double host_threads; /* with a shared clock */

static double seconds_by(clockid_t clock)
{
    struct timespec time;
    syscall(SYS_clock_gettime, clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double real_seconds(void)
{
    double own = seconds_by(source);
    return host_threads ? own + (seconds_by(CLOCK_PROCESS_CPUTIME_ID) - own) / host_threads : own;
}

/* By a socket's inode. */
static struct end {
    size_t other;
    double sent;
} * ends;

enum { MOST_ENDS = 1 << 16 };

static __attribute__((constructor)) void share_clock(void)
{
    const char *path = getenv("FAKE_SHARED_CLOCK");
    int file = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file < 0 || ftruncate(file, MOST_ENDS * sizeof *ends) != 0)
        return;
    ends = mmap(NULL, MOST_ENDS * sizeof *ends, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    const char *threads = getenv("FAKE_HOST_THREADS");
    host_threads = threads ? strtod(threads, NULL) : 1;
    source = CLOCK_THREAD_CPUTIME_ID;
    taken = runs = true;
}

static size_t end_of(int socket)
{
    struct stat about;
    return fstat(socket, &about) == 0 ? about.st_ino % MOST_ENDS : 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORT int socketpair(int domain, int type, int protocol, int sockets[2])
{
    int result = (int)syscall(SYS_socketpair, domain, type, protocol, sockets);
    for (int i = 0; ends && result == 0 && i < 2; i++)
        ends[end_of(sockets[i])] = (struct end){.other = end_of(sockets[1 - i])};
    return result;
}

EXPORT ssize_t send(int socket, const void *bytes, size_t count, int flags)
{
    if (ends)
        ends[end_of(socket)].sent = shift + real_seconds();
    return syscall(SYS_sendto, socket, bytes, count, flags, NULL, 0);
}

EXPORT ssize_t recv(int socket, void *bytes, size_t count, int flags)
{
    ssize_t got = syscall(SYS_recvfrom, socket, bytes, count, flags, NULL, NULL);
    double since = ends && got > 0 ? ends[ends[end_of(socket)].other].sent - real_seconds() : shift;
    shift = since > shift ? since : shift;
    return got;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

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
    if (!taken || ends) /* The parent sleeps only to wait for a real process to end. */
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
