#include "core/probe/wakeups.h"

#include "core/collect/tasks.h"
#include "pmu/events/tracepoints.h"
#include "pmu/proc/access.h"
#include "pmu/proc/namespaces.h"
#include "util/clock.h"

#include <unistd.h>

enum {
    RING_BYTES = 32 << 10,
    LEAST_SAMPLES = 8,
    MOST_SAMPLES = 256,
    MOST_RANGES = 16,
    MOST_NAMES = 1024
};
enum { FLAGS_OFFSET = 2, IN_INTERRUPT = 0x08 | 0x10 | 0x40 }; // hard, soft, or non-maskable

// Closing a tracepoint takes the kernel tens of milliseconds, which a very short run is spared.
#define FIRST_OPENING (100 * NS_PER_MS)
#define RENEWAL_PAUSE (50 * NS_PER_MS)
#define REOPENING_PAUSE (10 * NS_PER_SECOND)
#define NAME_LIFE (100 * NS_PER_MS)

// With RING_SAMPLE_TYPE and PERF_SAMPLE_RAW.
struct raw_sample {
    struct perf_event_header header;
    uint64_t id, ip;
    int32_t pid, tid;
    uint64_t time;
    uint32_t size;
    uint8_t data[];
};

static bool take_record(void *context, const struct perf_event_header *record, uint64_t id, int cpu)
{
    (void)id;
    struct wakeups *wakeups = context;
    const struct raw_sample *sample = (const struct raw_sample *)record;
    if (record->type != PERF_RECORD_SAMPLE ||
        record->size < offsetof(struct raw_sample, data) + wakeups->pid_offset + sizeof(int32_t))
        return false;
    uint32_t *left = &wakeups->samples_left.items[cpu];
    *left -= *left > 0;
    wakeups->collector->totals.sampled_wakeups +=
        sample->tid > 0 && tasks_find(wakeups->collector, sample->tid);
    struct wakeup wakeup = {.time = sample->time};
    memcpy(&wakeup.woken, sample->data + wakeups->pid_offset, sizeof wakeup.woken);
    // An interrupt finds some task on the CPU, which has nothing to do with it.
    if (!(sample->data[FLAGS_OFFSET] & IN_INTERRUPT) && sample->tid > 0 &&
        sample->tid != wakeup.woken)
        wakeup.waker = (struct thread_id){sample->pid, sample->tid};
    if (tasks_find(wakeups->collector, wakeup.woken) || wakeup.time > wakeups->collector->now)
        vector_push(&wakeups->queue, wakeup);
    return false;
}

static void drain(struct wakeups *wakeups)
{
    vector_splice(&wakeups->queue, 0, wakeups->next, 0);
    wakeups->next = 0;
    wakeups->drained_at = clock_now();
    rings_drain(&wakeups->rings, wakeups->drained_at,
                &(struct ring_reader){take_record, NULL, wakeups});
}

// The name is empty where the thread has gone. Its tid is looked for under its pid, so a thread
// that has since been given that tid in another process is not taken for it.
static struct named_thread name_waker(struct wakeups *wakeups, struct thread_id id)
{
    struct named_thread waker = {.tid = id.tid};
    const struct task *task = id.tid ? tasks_find_thread(wakeups->collector, id) : NULL;
    if (task) {
        memcpy(waker.comm, task->comm, COMM_SIZE);
    } else if (id.tid) {
        if (wakeups->names.count == MOST_NAMES)
            hashmap_clear(&wakeups->names);
        struct waker_name *name = hashmap_put(&wakeups->names, &id);
        struct task_stat stat;
        if (wakeups->drained_at >= name->read_at + NAME_LIFE) {
            *name = (struct waker_name){id, .read_at = wakeups->drained_at};
            if (procfs_read_stat(wakeups->kernel, id.pid, id.tid, &stat))
                memcpy(name->comm, stat.comm, COMM_SIZE);
        }
        memcpy(waker.comm, name->comm, COMM_SIZE);
    }
    return waker;
}

// Gives each task its latest wake-up up to the collector's time.
static void deliver(void *context)
{
    struct wakeups *wakeups = context;
    const uint64_t now = wakeups->collector->now;
    if (now > wakeups->drained_at)
        drain(wakeups);
    for (; wakeups->next < wakeups->queue.count && wakeups->queue.items[wakeups->next].time <= now;
         wakeups->next++) {
        const struct wakeup *wakeup = &wakeups->queue.items[wakeups->next];
        struct task *task = tasks_find(wakeups->collector, wakeup->woken);
        if (task) {
            task->waker = name_waker(wakeups, wakeup->waker);
            task->woken_at = wakeup->time;
        }
    }
}

static int compare_ranges(const void *first, const void *second)
{
    return COMPARE(((const struct tid_range *)first)->first,
                   ((const struct tid_range *)second)->first);
}

// A few ranges that hold every watched thread, and those yet to be born: they get higher tids than
// pmutop's own, until the numbers wrap around.
static void choose_ranges(struct wakeups *wakeups)
{
    wakeups->ranges.count = 0;
    vector_push(&wakeups->ranges, (struct tid_range){gettid() + 1, INT32_MAX});
    for_each (entry, &wakeups->collector->tasks)
        if (entry->key > 0)
            vector_push(&wakeups->ranges, (struct tid_range){entry->key, entry->key});
    vector_sort(&wakeups->ranges, compare_ranges);
    struct tid_range *ranges = wakeups->ranges.items;
    for (int64_t gap = 1; gap == 1 || wakeups->ranges.count > MOST_RANGES; gap *= 2) {
        size_t last = 0;
        for (size_t i = 1; i < wakeups->ranges.count; i++) {
            if (ranges[i].first > ranges[last].last + gap)
                ranges[++last] = ranges[i];
            ranges[last].last = MAX(ranges[last].last, ranges[i].last);
        }
        wakeups->ranges.count = last + 1;
    }
}

static bool covers_all_tasks(const struct wakeups *wakeups)
{
    for_each (entry, &wakeups->collector->tasks) {
        bool is_covered = entry->key <= 0;
        for_each (range, &wakeups->ranges)
            is_covered |= entry->key >= range->first && entry->key <= range->last;
        if (!is_covered)
            return false;
    }
    return true;
}

static void close_rings(const struct kernel *kernel, struct rings *rings)
{
    for_each (ring, &rings->all) {
        kernel->unmap_ring(kernel, ring->control, (size_t)ring->size + (size_t)getpagesize());
        kernel->close_event(kernel, ring->fd);
    }
    rings_free(rings);
}

static bool open_on_cpu(struct wakeups *wakeups, const char *filter, int cpu)
{
    const struct kernel *kernel = wakeups->kernel;
    const size_t page = (size_t)getpagesize(), size = MAX(page, RING_BYTES);
    struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT,
                                   .size = sizeof attr,
                                   .config = wakeups->tracepoint,
                                   .sample_period = 1,
                                   .sample_type = RING_SAMPLE_TYPE | PERF_SAMPLE_RAW,
                                   .disabled = 1,
                                   .sample_id_all = 1,
                                   .use_clockid = 1,
                                   .clockid = CLOCK_MONOTONIC};
    const int fd = kernel->open_event(kernel, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return errno == ENODEV; // it has just gone offline
    void *memory =
        kernel->control_event(kernel, fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)filter) == 0
            ? kernel->map_ring(kernel, fd, page + size)
            : NULL;
    if (!memory) {
        const int code = errno;
        kernel->close_event(kernel, fd);
        errno = code;
        return false;
    }
    rings_add(&wakeups->rings, fd, cpu, memory, page, size);
    vector_extend(&wakeups->samples_left, (size_t)cpu + 1);
    return true;
}

// Gives why there can be no events, or NULL.
static const char *find_tracepoint(struct wakeups *wakeups)
{
    const struct kernel *kernel = wakeups->kernel;
    const struct access_rights rights = access_probe(kernel);
    wakeups->lacks_right = !rights.all_cpus || !rights.kernel_code;
    if (wakeups->lacks_right)
        return "that needs root or CAP_PERFMON";
    if (namespace_hides_tasks(kernel) || namespace_shifts_clock(kernel))
        return "the kernel reports wake-ups by the host's PIDs and clock, and pmutop runs in a "
               "container";
    return tracepoint_describe(kernel, "sched/sched_waking", "pid", &wakeups->tracepoint,
                               &wakeups->pid_offset);
}

// Gives why it cannot, or NULL. Descriptors or locked memory may be short only for a while.
static const char *open_events(struct wakeups *wakeups)
{
    const struct kernel *kernel = wakeups->kernel;
    choose_ranges(wakeups);
    AUTO_BUFFER struct buffer filter = {0};
    for_each (range, &wakeups->ranges)
        buffer_format(&filter, "%s(pid >= %d && pid <= %d)", filter.length ? " || " : "",
                      range->first, range->last);
    // The old events are closed last, so that the tracepoint stays in place.
    struct rings old = wakeups->rings;
    wakeups->rings = (struct rings){0};
    wakeups->samples_left.count = 0;
    const struct cpuset cpus = access_online_cpus(kernel);
    const char *failure = NULL;
    cpuset_for_each (cpu, &cpus)
        if (!failure && !open_on_cpu(wakeups, buffer_text(&filter), cpu))
            failure = intern_format("the tracepoint sched:sched_waking cannot be opened: %s",
                                    strerror(errno));
    close_rings(kernel, &old);
    if (failure)
        close_rings(kernel, &wakeups->rings);
    return failure;
}

// Gives why it must be tried again, or NULL. A lack of descriptors would pass for a lack of rights
// or of tracefs, which last.
static const char *check_for_obstacle(struct wakeups *wakeups)
{
    int spare[2];
    if (pipe(spare) != 0)
        return "no descriptor is left to look for the tracepoint sched:sched_waking";
    close(spare[0]);
    close(spare[1]);
    wakeups->obstacle = find_tracepoint(wakeups);
    return NULL;
}

// Newer kernels also stop a tracepoint's event that has used up its samples, and enabling it does
// not start it again. Setting its period does.
static bool allow_more(const struct kernel *kernel, int fd, uint32_t samples)
{
    if (kernel->control_event(kernel, fd, PERF_EVENT_IOC_REFRESH, samples) != 0)
        return false;
    kernel->control_event(kernel, fd, PERF_EVENT_IOC_PERIOD, (uintptr_t) & (uint64_t){1});
    return true;
}

static void renew(struct wakeups *wakeups, uint64_t now)
{
    deliver(wakeups);
    if (!wakeups->opened_at || now >= wakeups->opened_at + REOPENING_PAUSE) {
        wakeups->failure = wakeups->tracepoint ? NULL : check_for_obstacle(wakeups);
        if (wakeups->tracepoint && wakeups->per_second &&
            (!wakeups->rings.all.count || !covers_all_tasks(wakeups)))
            wakeups->failure = open_events(wakeups);
        wakeups->opened_at = now;
        wakeups->collector->wakeups = (struct wakeup_source){deliver, wakeups};
    }
    if (wakeups_are_paused(wakeups)) {
        close_rings(wakeups->kernel, &wakeups->rings);
        wakeups->opened_at = 0;
    }
    const uint64_t earned =
        MIN(now - wakeups->renewed_at, NS_PER_SECOND) * wakeups->per_second / NS_PER_SECOND;
    const uint32_t each =
        (uint32_t)MIN(MAX(earned / MAX(wakeups->rings.all.count, 1), LEAST_SAMPLES), MOST_SAMPLES);
    wakeups->renewed_at = now;
    for_each (ring, &wakeups->rings.all) {
        uint32_t *left = &wakeups->samples_left.items[ring->cpu];
        if (*left <= each / 2 && allow_more(wakeups->kernel, ring->fd, each - *left))
            *left = each;
    }
}

void wakeups_renew(struct wakeups *wakeups)
{
    struct collector *collector = wakeups->collector;
    const uint64_t now = clock_now();
    if (wakeups->obstacle || now < collector->origin + FIRST_OPENING)
        return;
    if (now >= wakeups->renewed_at + RENEWAL_PAUSE)
        renew(wakeups, now);
    if (wakeups->failure)
        notes_add(&collector->open->summary.notes,
                  "for a time, who ends a futex wait is unknown: %s; it is tried again every 10 s",
                  wakeups->failure);
}

void wakeups_free(struct wakeups *wakeups)
{
    close_rings(wakeups->kernel, &wakeups->rings);
    vector_free(&wakeups->samples_left);
    vector_free(&wakeups->ranges);
    vector_free(&wakeups->queue);
    hashmap_free(&wakeups->names);
}
