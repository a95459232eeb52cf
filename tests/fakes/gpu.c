#include "gpu.h"

#include <dlfcn.h>
#include <elf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { STREAMS = 4, EVENTS = 64 };

/* What a piece of work does to memory. */
struct effect {
    char kind[16];
    char *to;
    const char *from;
    size_t bytes;
    struct fake_launch launch;
};

struct work {
    struct effect effect;
    struct event *event; /* instead of an effect */
    double queued, left; /* seconds; `left` is at the full rate */
};

struct stream {
    bool exists;
    struct work *queue;
    size_t head, tail;
    struct effect last; /* Repeating it would change nothing, so that is skipped. */
};

struct event {
    bool exists, recorded;
    int pending;
    double time;
};

static struct card {
    struct stream streams[STREAMS];
    struct event events[EVENTS];
    double time;
    unsigned streams_made, droppable_batches;
} cards[FAKE_MOST_DEVICES];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Without the preloaded clock, time is real. */
static void pass_until(double time)
{
    static double *clock;
    static bool looked;
    if (!looked) {
        clock = dlsym(RTLD_DEFAULT, "fake_clock_seconds");
        looked = true;
    }
    if (clock)
        *clock = *clock ? fmax(*clock, time) : 1;
    while (!clock && now() < time)
        continue;
}

int gpu_count(void)
{
    return (int)setting_number("COUNT", 0, 0);
}

const char *gpu_address(int device)
{
    static char address[32];
    snprintf(address, sizeof address, "0000:%02X:00.0", 7 + 3 * device);
    return setting_text("PCI", device, address);
}

int gpu_enter(const char *call, int device)
{
    pass_until(now() + 1e-6);
    return fake_fault(call, device < 0 || device >= FAKE_MOST_DEVICES ? 0 : device);
}

struct stream *gpu_stream_create(int device)
{
    struct stream *stream = cards[device].streams;
    for (; stream->exists; stream++)
        fake_require(stream + 1 < cards[device].streams + STREAMS, "streams are destroyed");
    stream->exists = true;
    cards[device].streams_made++;
    fake_log("stream on %d", device);
    return stream;
}

static void check_stream(int device, const struct stream *stream)
{
    const struct stream *first = cards[device].streams;
    fake_require(stream >= first && stream < first + STREAMS && stream->exists,
                 "a stream belongs to the current device");
}

void gpu_stream_destroy(int device, struct stream *stream)
{
    check_stream(device, stream);
    fake_require(stream->head == stream->tail, "a stream is idle when it is destroyed");
    free(stream->queue);
    *stream = (struct stream){0};
}

struct event *gpu_event_create(int device)
{
    struct event *event = cards[device].events;
    for (; event->exists; event++)
        fake_require(event + 1 < cards[device].events + EVENTS, "events are destroyed");
    event->exists = true;
    return event;
}

static void check_event(int device, const struct event *event)
{
    const struct event *first = cards[device].events;
    fake_require(event >= first && event < first + EVENTS && event->exists,
                 "an event belongs to the current device");
}

void gpu_event_destroy(int device, struct event *event)
{
    check_event(device, event);
    *event = (struct event){0};
}

void gpu_destroy_all(int device)
{
    for (int i = 0; i < STREAMS; i++) {
        if (cards[device].streams[i].exists)
            gpu_stream_destroy(device, &cards[device].streams[i]);
    }
    memset(cards[device].events, 0, sizeof cards[device].events);
}

static bool is_kind(const char *setting, const struct effect *effect)
{
    return strncmp(setting, effect->kind, strlen(effect->kind)) == 0;
}

static void wake_link(int device)
{
    const char *path = setting_text("WAKE", device, NULL);
    FILE *file = path ? fopen(path, "r+") : NULL;
    if (file) {
        fputs("16.0 GT/s PCIe\n", file);
        fclose(file);
    }
}

static void apply(int device, const struct effect *effect)
{
    if (is_kind(setting_text("DROP", device, ""), effect) && cards[device].droppable_batches++ > 0)
        return;
    if (effect->launch.kernel)
        fake_kernel_run(&effect->launch, effect->to, effect->from);
    else
        memcpy(effect->to, effect->from, effect->bytes);

    const char *spoil = setting_text("SPOIL", device, "");
    size_t offset = is_kind(spoil, effect) ? strtoul(strchr(spoil, ' '), NULL, 10) : SIZE_MAX;
    if (offset < effect->bytes)
        effect->to[offset] ^= 0x10;
    if (is_kind("h2d", effect) || is_kind("d2h", effect))
        wake_link(device);
}

static void complete(int device, struct stream *stream)
{
    const struct work *work = &stream->queue[stream->head++];
    if (work->event) {
        work->event->time = cards[device].time;
        work->event->pending--;
    } else if (memcmp(&work->effect, &stream->last, sizeof stream->last) != 0) { /* NOLINT */
        apply(device, &work->effect);
        stream->last = work->effect;
    }
    if (stream->head == stream->tail)
        stream->head = stream->tail = 0;
}

static struct work *running(const struct card *card, struct stream *stream)
{
    struct work *work = stream->head < stream->tail ? &stream->queue[stream->head] : NULL;
    return work && work->queued <= card->time ? work : NULL;
}

/* Moves the card's time on to the next moment at which something starts or ends. */
static void step(int device, double duplex)
{
    struct card *card = &cards[device];
    bool inward = false, outward = false;
    for (struct stream *stream = card->streams; stream < card->streams + STREAMS; stream++) {
        const struct work *work = running(card, stream);
        if (work && work->left <= 1e-12) {
            complete(device, stream);
            return;
        }
        inward = inward || (work && is_kind("h2d", &work->effect));
        outward = outward || (work && is_kind("d2h", &work->effect));
    }

    double pace = inward && outward ? duplex : 1, span = INFINITY, start = INFINITY;
    for (struct stream *stream = card->streams; stream < card->streams + STREAMS; stream++) {
        if (running(card, stream))
            span = fmin(span, running(card, stream)->left / pace);
        else if (stream->head < stream->tail)
            start = fmin(start, stream->queue[stream->head].queued);
    }
    bool starts_first = start - card->time <= span;
    span = fmin(span, start - card->time);
    for (struct stream *stream = card->streams; stream < card->streams + STREAMS; stream++) {
        if (running(card, stream))
            running(card, stream)->left -= span * pace;
    }
    card->time = starts_first ? start : card->time + span;
}

/* The host may now change memory, so no earlier effect can be assumed to stand. */
static void return_to_host(int device)
{
    for (int i = 0; i < STREAMS; i++)
        memset(&cards[device].streams[i].last, 0, sizeof(struct effect));
    pass_until(cards[device].time + 5e-6);
}

static void enqueue(int device, struct stream *stream, struct work work)
{
    check_stream(device, stream);
    if (stream->tail % 1024 == 0) {
        struct work *longer = realloc(stream->queue, (stream->tail + 1024) * sizeof work);
        fake_require(longer, "the test machine has the memory");
        stream->queue = longer;
    }
    work.queued = now();
    stream->queue[stream->tail++] = work;
}

static double seconds_for(int device, size_t bytes, const char *key, double usual)
{
    double share = cards[device].streams_made > 2 ? 1 : setting_number("SLOW_AT_FIRST", device, 1);
    return (double)bytes / (share * setting_number(key, device, usual) * 1e9);
}

static double memory_seconds(int device, size_t bytes)
{
    return seconds_for(device, bytes, "MEMORY_RATE", FAKE_MEMORY_RATE);
}

/* A copy of pageable memory is done by the time that the call returns. */
static void copy_over_link(int device, struct stream *stream, struct effect effect, bool inward)
{
    if (memory_is_pinned(inward ? effect.from : effect.to, effect.bytes)) {
        double seconds =
            seconds_for(device, effect.bytes, inward ? "H2D" : "D2H", inward ? 25 : 26);
        enqueue(device, stream, (struct work){effect, .left = seconds});
        return;
    }
    snprintf(effect.kind, sizeof effect.kind, "pageable_%s", inward ? "in" : "out");
    enqueue(device, stream,
            (struct work){effect, .left = seconds_for(device, effect.bytes, "PAGEABLE", 10)});
    while (stream->tail > 0)
        step(device, 1);
    return_to_host(device);
}

void gpu_copy_in(int device, struct stream *stream, uint64_t to, const void *from, size_t bytes)
{
    copy_over_link(device, stream,
                   (struct effect){"h2d", memory_behind(device, to, bytes), from, bytes}, true);
}

void gpu_copy_out(int device, struct stream *stream, void *to, uint64_t from, size_t bytes)
{
    copy_over_link(device, stream,
                   (struct effect){"d2h", to, memory_behind(device, from, bytes), bytes}, false);
}

void gpu_copy_within(int device, struct stream *stream, uint64_t to, uint64_t from, size_t bytes)
{
    struct effect effect = {"d2d", memory_behind(device, to, bytes),
                            memory_behind(device, from, bytes), bytes};
    enqueue(device, stream, (struct work){effect, .left = memory_seconds(device, 2 * bytes)});
}

void gpu_launch(int device, struct stream *stream, const struct fake_kernel *kernel, unsigned grid,
                unsigned block, void **arguments)
{
    const char *name = fake_kernel_name(kernel), *depth = strchr(name, '_') + 1;
    uint64_t to = *(uint64_t *)arguments[0], from = *(uint64_t *)arguments[1];
    struct effect effect = {.launch = {kernel, grid, block, *(uint64_t *)arguments[2],
                                       *(uint64_t *)arguments[3], *(unsigned *)arguments[4]}};
    fake_require(grid > 0 && block > 0 && block <= 256, "a block has at most 256 threads");
    snprintf(effect.kind, sizeof effect.kind, "%.*s", (int)(depth - 1 - name), name);

    size_t bytes = effect.launch.items * 16, threads = (size_t)grid * block;
    effect.bytes = is_kind("read", &effect)    ? threads * 8
                   : is_kind("check", &effect) ? threads * 32
                                               : bytes;
    effect.to = memory_behind(device, to, effect.bytes);
    effect.from = from ? memory_behind(device, from, bytes) : NULL;

    double seconds = memory_seconds(device, is_kind("copy", &effect) ? 2 * bytes : bytes);
    if (strcmp(setting_text("BEST_DEPTH", device, depth), depth) != 0)
        seconds /= 0.8;
    enqueue(device, stream, (struct work){effect, .left = seconds});
}

void gpu_record(int device, struct event *event, struct stream *stream)
{
    check_event(device, event);
    event->recorded = true;
    event->pending++;
    enqueue(device, stream, (struct work){.event = event});
}

void gpu_synchronize(int device, struct event *event)
{
    double duplex = setting_number("DUPLEX", device, 0.9);
    check_event(device, event);
    fake_require(event->recorded, "an event is recorded before it is waited for");
    while (event->pending)
        step(device, duplex);
    return_to_host(device);
}

int gpu_elapsed(int device, float *milliseconds, const struct event *from, const struct event *to)
{
    check_event(device, from);
    check_event(device, to);
    if (!from->recorded || !to->recorded || from->pending || to->pending)
        return FAKE_NOT_READY;
    *milliseconds = (float)(1e3 * (to->time - from->time) * setting_number("CLOCK", device, 1));
    return 0;
}

/* A driver is given no size: it reads it from the image's own header. */
static size_t image_bytes(const char *image)
{
    Elf64_Ehdr elf;
    uint64_t fatbin_bytes;
    if (strncmp(image, "\x50\xed\x55\xba", 4) == 0)
        return 16 + *(uint64_t *)memcpy(&fatbin_bytes, image + 8, sizeof fatbin_bytes);
    if (strncmp(image, ELFMAG, SELFMAG) != 0)
        return strlen(image);
    memcpy(&elf, image, sizeof elf);
    size_t sections = elf.e_shoff + (size_t)elf.e_shnum * elf.e_shentsize;
    size_t segments = elf.e_phoff + (size_t)elf.e_phnum * elf.e_phentsize;
    return sections > segments ? sections : segments;
}

void gpu_save_image(int device, const void *image)
{
    const char *path = setting_text("SAVE_IMAGE", device, NULL);
    FILE *file = path ? fopen(path, "wb") : NULL;
    if (file) {
        fwrite(image, 1, image_bytes(image), file);
        fclose(file);
    }
}
