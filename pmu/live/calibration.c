// Calibration: measures what the events cost on this machine, by opening them on our own threads.
// That differs many times over between machines: a timer that takes 100 ns on bare metal takes 3 us
// in a VM.
#include "pmu/live/attrs.h"
#include "pmu/live/buffers.h"
#include "pmu/live/method.h"
#include "util/clock.h"
#include "util/thread.h"

#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    // A machine's speed wanders, so there are many short timings, and medians of them.
    REPEATS = 5,
    ROUND_TRIPS = 12,
    FEWEST_ROUND_TRIPS = 3,
    MOST_ROUND_TRIPS = 96,
    FAULTS = 16,
    INTERRUPTS = 9,
    INTERRUPT_PERIOD = 50000, // ns
};

// Nothing is collected meanwhile, and on a crowded CPU each round trip queues behind other threads.
// So timings are cut down to the fewest once they have taken this long.
#define LONGEST_TIMING (4 * NS_PER_MS)
#define LONGEST_FOR_A_METHOD (40 * NS_PER_MS)

struct fd_list {
    VECTOR(int);
};

// The calling thread, held on one CPU, and the events that it has opened there.
struct pinned_thread {
    struct session *session;
    int cpu;
    cpu_set_t affinity; // to go back to
    VECTOR(int) fds;
};

static bool pin(struct pinned_thread *pinned, struct session *session, int cpu)
{
    *pinned = (struct pinned_thread){.session = session, .cpu = cpu};
    if (pinned->cpu < 0 || buffers_fd(session, pinned->cpu) < 0 ||
        sched_getaffinity(0, sizeof pinned->affinity, &pinned->affinity) != 0)
        return false;
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((size_t)pinned->cpu, &here);
    return sched_setaffinity(0, sizeof here, &here) == 0;
}

// Their records go to the real ring, and are dropped there since no group has their ids.
static int open_on(struct pinned_thread *pinned, struct perf_event_attr attr, int32_t tid,
                   int leader_fd)
{
    const struct kernel *kernel = pinned->session->config.kernel;
    const int fd = kernel->open_event(kernel, &attr, tid, pinned->cpu, leader_fd, 0);
    if (fd < 0)
        return -1;
    kernel->control_event(kernel, fd, PERF_EVENT_IOC_SET_OUTPUT,
                          (unsigned long)buffers_fd(pinned->session, pinned->cpu));
    return *vector_push(&pinned->fds, fd);
}

// Also closes the events.
static void unpin(struct pinned_thread *pinned)
{
    const struct kernel *kernel = pinned->session->config.kernel;
    while (pinned->fds.count)
        kernel->close_event(kernel, pinned->fds.items[--pinned->fds.count]);
    vector_free(&pinned->fds);
    sched_setaffinity(0, sizeof pinned->affinity, &pinned->affinity);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double median(double *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}

// A thread that shares our CPU and wakes us each time that we wake it, so that each round trip is
// one switch into it and one out of it. The events are opened on it.
struct partner {
    pthread_t thread;
    int32_t tid;
    clockid_t clock;
    sem_t called, answered;
    bool is_done;
    bool was_disturbed; // other threads ran in too many of its round trips
};

static void *answer(void *context)
{
    struct partner *partner = context;
    partner->tid = gettid();
    while (TEMP_FAILURE_RETRY(sem_wait(&partner->called)) == 0 && !partner->is_done)
        sem_post(&partner->answered);
    return NULL;
}

struct round_trip {
    struct switch_cost cost; // the scheduler charges all of a switch to the thread that comes in
    double elsewhere;        // the time that the CPU gave to neither of the two threads
};

static int compare_time_elsewhere(const void *a, const void *b)
{
    return COMPARE(((const struct round_trip *)a)->elsewhere,
                   ((const struct round_trip *)b)->elsewhere);
}

// A third thread that comes between the two, as a busy target does, brings the cost of its own
// events. So only the least disturbed round trips count.
static struct switch_cost time_switches(struct partner *partner)
{
    struct round_trip trips[MOST_ROUND_TRIPS];
    size_t count = 0, undisturbed = 0;
    uint64_t theirs = clock_read(partner->clock), ours = clock_read(CLOCK_THREAD_CPUTIME_ID),
             then = clock_now();
    for (const uint64_t deadline = then + LONGEST_TIMING;
         count < MOST_ROUND_TRIPS && undisturbed < 2 * ROUND_TRIPS &&
         (count < FEWEST_ROUND_TRIPS || then < deadline);) {
        sem_post(&partner->called);
        TEMP_FAILURE_RETRY(sem_wait(&partner->answered));
        const uint64_t in = clock_read(partner->clock) - theirs,
                       out = clock_read(CLOCK_THREAD_CPUTIME_ID) - ours, time = clock_now() - then;
        theirs += in;
        ours += out;
        then += time;
        const double elsewhere = (double)time - (double)(in + out);
        const bool is_disturbed = elsewhere > (double)time / 8;
        undisturbed += !is_disturbed;
        trips[count++] = (struct round_trip){{(double)in, (double)out}, is_disturbed * elsewhere};
    }
    partner->was_disturbed |= undisturbed < ROUND_TRIPS;
    qsort(trips, count, sizeof *trips, compare_time_elsewhere);
    count = MAX(undisturbed, FEWEST_ROUND_TRIPS);
    double in[MOST_ROUND_TRIPS], out[MOST_ROUND_TRIPS];
    for (size_t i = 0; i < count; i++) {
        in[i] = trips[i].cost.in;
        out[i] = trips[i].cost.out;
    }
    return (struct switch_cost){median(in, count), median(out, count)};
}

// Opens a copy of the group on the thread `tid`, and gives the leader's descriptor, or -1.
static int open_group(struct pinned_thread *pinned, const struct group *group, int32_t tid)
{
    int leader_fd = -1;
    for_each (item, &group->members) {
        const struct evsel *evsel = *item;
        const bool cpu_wide = evsel->scope == SCOPE_CPU;
        // A CPU's timers and counters are left alone at a switch.
        if ((cpu_wide && evsel->encoding) || !evsel_exists_on(evsel, pinned->cpu))
            continue;
        struct perf_event_attr attr = evsel->attr;
        attr.disabled = group->part_time && leader_fd < 0;
        attr.pinned = attr.exclusive = 0;
        if (attr.freq)
            attr.sample_freq = MIN(attr.sample_freq, evsel->planned.sample_freq);
        const int fd = open_on(pinned, attr, cpu_wide ? -1 : tid, leader_fd);
        leader_fd = leader_fd < 0 ? fd : leader_fd;
    }
    return leader_fd;
}

// The top-down groups, which are part-time under any method but the exact one.
static void open_topdown(struct pinned_thread *pinned, int32_t tid, enum method method,
                         struct fd_list *part_time)
{
    const struct kernel *kernel = pinned->session->config.kernel;
    for_each (group, &pinned->session->topdown.plan.groups) {
        int fds[TERM_COUNT] = {0};
        if (topdown_group_open(kernel, group, tid, false, fds) != 0)
            continue;
        for (size_t i = 0; i < group->members.count; i++)
            vector_push(&pinned->fds, fds[i]);
        if (method == METHOD_EXACT)
            kernel->control_event(kernel, fds[0], PERF_EVENT_IOC_ENABLE, 0);
        else
            vector_push(part_time, fds[0]);
    }
}

static struct switch_cost difference(struct switch_cost cost, struct switch_cost base)
{
    return (struct switch_cost){cost.in - base.in, cost.out - base.out};
}

// The part of a round trip that goes to timing it.
static double time_clock_reads(const struct partner *partner)
{
    double times[FEWEST_ROUND_TRIPS];
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        const uint64_t began = clock_now();
        clock_read(partner->clock);
        clock_read(CLOCK_THREAD_CPUTIME_ID);
        times[i] = (double)(clock_now() - began);
    }
    return median(times, COUNT_OF(times));
}

// Opens the method's events on a thread. False if they are all CPU-wide.
static bool open_method(struct pinned_thread *pinned, int32_t tid, enum method method,
                        bool with_cpu_wide, struct fd_list *part_time)
{
    const struct session *session = pinned->session;
    bool on_threads = topdown_is_on(&session->topdown);
    open_topdown(pinned, tid, method, part_time);
    for_each (group, &session->groups.list) {
        if (!group_is_on(session, *group))
            continue;
        struct group *adapted = method_adapt(session, *group, method);
        const bool is_cpu_wide = group_leader(adapted)->scope == SCOPE_CPU;
        const int fd = with_cpu_wide || !is_cpu_wide ? open_group(pinned, adapted, tid) : -1;
        if (adapted->part_time && fd >= 0)
            vector_push(part_time, fd);
        on_threads |= !is_cpu_wide;
        group_free(pinned->session, adapted);
    }
    return on_threads;
}

// What turning the events on adds to `base`. They are left off.
static struct switch_cost time_part_time(const struct kernel *kernel, struct partner *partner,
                                         const struct fd_list *fds, struct switch_cost base)
{
    if (!fds->count)
        return (struct switch_cost){0};
    for_each (fd, fds)
        kernel->control_event(kernel, *fd, PERF_EVENT_IOC_ENABLE, 0);
    const struct switch_cost cost = difference(time_switches(partner), base);
    for_each (fd, fds)
        kernel->control_event(kernel, *fd, PERF_EVENT_IOC_DISABLE, 0);
    return cost;
}

// Times switches without events, then with them on the partner, and then on both threads: one
// switch between two such threads costs less than one out and one in.
static struct method_cost time_method(struct pinned_thread *pinned, struct partner *partner,
                                      enum method method)
{
    const struct switch_cost bare = time_switches(partner);
    struct method_cost cost = {.bare = (bare.in + bare.out - time_clock_reads(partner)) / 2};
    struct fd_list part_time = {0};
    const bool on_threads = open_method(pinned, partner->tid, method, true, &part_time);
    const struct switch_cost off = time_switches(partner);
    cost.always.in = off.in - bare.in;
    cost.part_time = time_part_time(pinned->session->config.kernel, partner, &part_time, off);
    if (on_threads) {
        open_method(pinned, gettid(), method, false, &part_time);
        const struct switch_cost both = difference(time_switches(partner), bare);
        cost.always.out = (both.in + both.out) / 2 - cost.always.in;
    } else {
        cost.part_time.out = 0; // CPU-wide events cost the same whoever goes out
    }
    vector_free(&part_time);
    return cost;
}

struct timing {
    struct session *session;
    enum method method;
    int cpu;
    bool is_done, was_disturbed;
    struct method_cost cost;
};

// A thread that has once had events is slower to switch for good, so each timing has two new ones.
static void *time_with_new_partner(void *context)
{
    struct timing *timing = context;
    struct pinned_thread pinned;
    if (!pin(&pinned, timing->session, timing->cpu))
        return NULL;
    // Where that is allowed, it keeps other threads from coming between the two. The partner
    // inherits it.
    setpriority(PRIO_PROCESS, (id_t)gettid(), PRIO_MIN);
    struct partner partner = {0};
    sem_init(&partner.called, 0, 0);
    sem_init(&partner.answered, 0, 0);
    timing->is_done = thread_start(&partner.thread, answer, &partner);
    if (timing->is_done) {
        pthread_getcpuclockid(partner.thread, &partner.clock);
        timing->cost = time_method(&pinned, &partner, timing->method);
        timing->was_disturbed = partner.was_disturbed;
        partner.is_done = true;
        sem_post(&partner.called);
        pthread_join(partner.thread, NULL);
    }
    sem_destroy(&partner.called);
    sem_destroy(&partner.answered);
    unpin(&pinned);
    return NULL;
}

static struct switch_cost median_cost(double *in, double *out, size_t count)
{
    const double median_in = median(in, count), median_out = median(out, count);
    return (struct switch_cost){MAX(median_in, 0), MAX(median_out, 0)};
}

// The one after `cpu`, among those that we may run on and that have a ring.
static int next_cpu(const struct session *session, int cpu)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return cpu;
    for (int step = 1; step < CPU_SETSIZE; step++) {
        const int next = (cpu + step) % CPU_SETSIZE;
        if (CPU_ISSET((size_t)next, &allowed) && buffers_fd(session, next) >= 0)
            return next;
    }
    return cpu;
}

bool session_time_switches(struct session *session, enum method method, struct method_cost *cost)
{
    double in[REPEATS], out[REPEATS], part_time_in[REPEATS], part_time_out[REPEATS];
    double bare[REPEATS];
    int cpu = sched_getcpu();
    const uint64_t deadline = clock_now() + LONGEST_FOR_A_METHOD;
    size_t i = 0, disturbed = 0;
    for (size_t retries = 0; i < REPEATS && (!i || clock_now() < deadline);) {
        struct timing timing = {session, method, .cpu = cpu};
        pthread_t thread;
        if (thread_start(&thread, time_with_new_partner, &timing))
            pthread_join(thread, NULL);
        if (!timing.is_done)
            return false;
        *cost = timing.cost;
        session_drain(session, clock_now());
        if (timing.was_disturbed && retries++ < REPEATS && clock_now() < deadline) {
            cpu = next_cpu(session, cpu);
            continue;
        }
        disturbed += timing.was_disturbed;
        bare[i] = cost->bare;
        in[i] = cost->always.in;
        out[i] = cost->always.out;
        part_time_in[i] = cost->part_time.in;
        part_time_out[i++] = cost->part_time.out;
    }
    *cost =
        (struct method_cost){median_cost(in, out, i), median_cost(part_time_in, part_time_out, i),
                             median(bare, i), 2 * disturbed > i};
    return true;
}

// An interrupt shows as the longest pause in each period of a loop that only reads the clock.
static double time_interrupt(void)
{
    double pauses[INTERRUPTS] = {0};
    for (size_t i = 0; i < INTERRUPTS; i++) {
        for (uint64_t last = clock_now(), end = last + INTERRUPT_PERIOD; last < end;) {
            const uint64_t now = clock_now();
            pauses[i] = MAX(pauses[i], (double)(now - last));
            last = now;
        }
    }
    return median(pauses, INTERRUPTS);
}

static double time_fault(void)
{
    const size_t size = (size_t)getpagesize();
    void *page = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return 0;
    double times[FAULTS];
    for (size_t i = 0; i < FAULTS; i++) {
        madvise(page, size, MADV_DONTNEED);
        const uint64_t began = clock_now();
        (void)*(const volatile char *)page;
        times[i] = (double)(clock_now() - began);
    }
    munmap(page, size);
    return median(times, FAULTS);
}

static const struct evsel *find_sampler(const struct session *session, size_t event)
{
    for_each (group, &session->groups.list)
        for_each (evsel, &(*group)->members)
            if (evsel_has_event(*evsel, event) && (*evsel)->encoding && evsel_samples(*evsel))
                return *evsel;
    return NULL;
}

// The kernel copies no more of a stack than is there.
__attribute__((noinline)) static double time_on_deep_stack(double (*time_one)(void))
{
    volatile char filler[LARGEST_FITTED_COPY];
    for (size_t i = 0; i < sizeof filler; i += SMALL_COPY)
        filler[i] = 0;
    const double time = time_one();
    (void)filler[0]; // keeps it on the stack until now
    return time;
}

static double time_stand_in(struct session *session, const struct perf_event_attr *attr,
                            bool interrupts)
{
    struct pinned_thread pinned;
    if (!pin(&pinned, session, sched_getcpu()))
        return 0;
    double (*const time_one)(void) = interrupts ? time_interrupt : time_fault;
    const double bare = interrupts ? 0 : time_one();
    open_on(&pinned, attr_for_stand_in(attr, interrupts ? INTERRUPT_PERIOD : 0), 0, -1);
    const double cost = time_on_deep_stack(time_one) - bare;
    unpin(&pinned);
    return MAX(cost, 0);
}

// A software event that records the same fields stands in, since we can make that one fire.
double session_time_sample(struct session *session, size_t event)
{
    const struct evsel *evsel = find_sampler(session, event);
    if (!evsel)
        return 0;
    const enum event_kind kind = session->facts.events.items[event].kind;
    return time_stand_in(session, &evsel->attr,
                         evsel_takes_counter(evsel) || event_properties(kind).is_cpu_time ||
                             kind == EVENT_BREAKPOINT);
}

double session_time_tracepoint(struct session *session)
{
    const struct perf_event_attr attr = {.sample_type = RING_SAMPLE_TYPE | PERF_SAMPLE_RAW};
    return time_stand_in(session, &attr, false);
}
