#include "core/resources/meter.h"

#include "core/collect/tasks.h"
#include "core/model/merge.h"
#include "core/resources/exits.h"
#include "util/clock.h"

#include <unistd.h>

#define SHORTEST_PAUSE (40 * NS_PER_MS)
// The kernel sums over a process's threads for each reading.
#define PAUSE_FOR_EACH_THREAD NS_PER_MS
#define LONGEST_PAUSE (1900 * NS_PER_MS)
#define LONGEST_SLICE (5 * NS_PER_MS)
// After a burst of this length, reading gets one part in TIME_SHARE of the time.
#define BURST (2 * NS_PER_SECOND)
// The kernel can take a sleeping process's pages, and anyone can move it to another cgroup.
#define REFRESH_PERIOD (30 * NS_PER_SECOND)

enum {
    TIME_SHARE = 200,
    FEW_PROCESSES = 16, // so many are read whole each time, whether they have run or not
};

static bool has_few(const struct meter *meter)
{
    return meter->processes.count <= FEW_PROCESSES;
}

static bool may_have_run(const struct task *task, uint64_t since)
{
    if (task->state == TASK_BLOCKED || task->state == TASK_UNTRACKED || task->state == TASK_EXITED)
        return task->entered_at >= since;
    return true;
}

static void mark_due(struct meter *meter)
{
    for_each (process, &meter->processes)
        process->living_tid = 0;
    uint32_t guess = 0;
    for_each (entry, &meter->collector->tasks) {
        const struct task *task = entry->task;
        const int32_t pid = task->process->pid;
        if (pid <= 0 || task->tid <= 0)
            continue;
        struct metered_process *process = hashmap_find_guessing(&meter->processes, &pid, &guess);
        // One that came and went unseen is counted through its parent.
        if (!process && task->state == TASK_EXITED)
            continue;
        process = process ? process : hashmap_put(&meter->processes, &pid);
        // Records are taken a little after the fact.
        process->is_due |= may_have_run(task, process->read_at - MIN(process->read_at, BURST / 4));
        if (task->state != TASK_EXITED && (!process->living_tid || task->tid == pid))
            process->living_tid = task->tid;
    }
}

// Its totals since it started, for the resources that only grow.
static void list_totals(const struct meter *meter, const struct metered_process *process,
                        uint64_t *totals)
{
    const struct usage_counts own = process->stat.own;
    const struct usage_counts children =
        meter->counts_children ? process->stat.children : (struct usage_counts){0};
    memset(totals, 0, RESOURCE_COUNT * sizeof *totals);
    totals[RESOURCE_MAJOR_FAULTS] = own.major_faults + children.major_faults;
    totals[RESOURCE_USER_TIME] = own.user + children.user;
    totals[RESOURCE_SYSTEM_TIME] = own.system + children.system;
    totals[RESOURCE_READ_BYTES] = process->io.read;
    totals[RESOURCE_WRITE_BYTES] = process->io.written;
}

static void release(struct meter *meter, struct metered_process *process)
{
    held_file_close(&process->io_file);
    title_free(&process->title);
    quota_group_release(&meter->cgroups, process->cgroup);
}

static void hand_to_parent(struct meter *meter, const struct metered_process *process)
{
    struct metered_process *parent = hashmap_find(&meter->processes, &process->stat.parent_pid);
    uint64_t totals[RESOURCE_COUNT];
    list_totals(meter, process, totals);
    for (size_t i = 0; parent && i < RESOURCE_COUNT; i++) {
        const bool is_io = i == RESOURCE_READ_BYTES || i == RESOURCE_WRITE_BYTES;
        if (is_io || meter->counts_children)
            parent->counted_for_children[i] += totals[i] + process->counted_for_children[i];
    }
}

// A parent's totals may already include a child that has yet to be found gone. False if none has
// gone.
static bool hand_over_children(struct meter *meter, int32_t parent)
{
    bool any = false;
    for_each (child, &meter->processes) {
        struct process_stat stat;
        if (!child->is_read || child->is_handed_over || child->stat.parent_pid != parent ||
            (usage_read_stat(meter->kernel, child->key, &stat) && stat.state != 'X'))
            continue;
        child->is_handed_over = true;
        hand_over_children(meter, child->key);
        hand_to_parent(meter, child);
        any = true;
    }
    return any;
}

static void read_details(struct meter *meter, struct metered_process *process, uint64_t now)
{
    const int32_t pid = process->key, tid = process->living_tid;
    if (!tid || !usage_read_memory(meter->kernel, tid, &process->memory))
        process->memory = (struct process_memory){0};
    // A kernel thread has none of the rest, and of a process that has ended only its I/O is left.
    if (process->memory.rss || process->has_io)
        process->has_io |= usage_read_io(meter->kernel, &process->io_file, pid, &process->io);
    if (!has_few(meter))
        held_file_close(&process->io_file);
    if (!process->memory.rss)
        return;
    growth_add(&process->growth, process->memory.anonymous, now);
    struct process *watched = tasks_find_process(meter->collector, pid);
    if (watched)
        watched->is_growing = growth_is_under_way(&process->growth);
    // Reading it takes the process's mmap lock, which one that is stuck may hold or wait for.
    if (process->stat.state != 'D')
        title_read(meter->kernel, tid, &process->stat, &process->title);
    const bool is_stale = !process->located_at || now > process->located_at + REFRESH_PERIOD;
    if (is_stale && has_few(meter))
        process->has_epoll = usage_has_epoll(meter->kernel, tid);
    if (is_stale || has_few(meter)) {
        struct quota_group *cgroup = quota_group_find(&meter->cgroups, tid, now);
        quota_group_release(&meter->cgroups, process->cgroup);
        process->cgroup = cgroup;
    }
    process->located_at = is_stale ? now : process->located_at;
}

// False if it has gone, or its pid is another's.
static bool read_process(struct meter *meter, struct metered_process *process, uint64_t now,
                         struct resources *round)
{
    struct process_stat stat;
    if (!usage_read_stat(meter->kernel, process->key, &stat) ||
        (process->is_read && stat.started_at != process->stat.started_at))
        return false;
    const bool is_new = !process->is_read && stat.started_at >= meter->began_at;
    const bool counts = process->is_read || is_new, counts_io = process->has_io || is_new;
    const uint64_t children_faults = process->stat.children.minor_faults;
    uint64_t before[RESOURCE_COUNT], after[RESOURCE_COUNT];
    list_totals(meter, process, before);
    process->stat = stat;
    read_details(meter, process, now);
    // The wait may have come between two of those readings. Among many processes, the error is
    // taken off the next child instead.
    while (has_few(meter) && hand_over_children(meter, process->key)) {
        usage_read_stat(meter->kernel, process->key, &process->stat);
        if (process->has_io)
            usage_read_io(meter->kernel, &process->io_file, process->key, &process->io);
    }
    // Every process faults, so this count moves whenever a child is waited for.
    const bool has_waited = process->stat.children.minor_faults != children_faults;
    list_totals(meter, process, after);
    for (size_t i = 0; counts && i < RESOURCE_COUNT; i++) {
        if (!counts_io && (i == RESOURCE_READ_BYTES || i == RESOURCE_WRITE_BYTES))
            continue;
        const uint64_t gained = after[i] - MIN(before[i], after[i]);
        const uint64_t repeated = has_waited ? MIN(gained, process->counted_for_children[i]) : 0;
        process->counted_for_children[i] -= repeated;
        round->used[i].amount += gained - repeated;
    }
    process->is_read = true;
    process->is_due = false;
    process->read_at = now;
    return true;
}

static void read_if_due(struct meter *meter, struct metered_process *process)
{
    const uint64_t now = meter->round_at;
    const bool is_due = process->is_due || !process->living_tid || has_few(meter) ||
                        growth_is_under_way(&process->growth) ||
                        now > process->read_at + REFRESH_PERIOD;
    // A zombie that has been read uses nothing more, and its parent may never wait for it.
    const bool is_spent = !process->living_tid && process->stat.state == 'Z';
    if (!is_due || (!is_spent && read_process(meter, process, now, &meter->round)))
        return;
    if (!process->is_handed_over)
        hand_to_parent(meter, process);
    release(meter, process);
    hashmap_remove(&meter->processes, &(int32_t){process->key});
}

static void begin_round(struct meter *meter)
{
    meter->round_at = clock_now();
    meter->round = (struct resources){0};
    mark_due(meter);
    // Those that have ended come first, so that their parents know what not to count again.
    for (size_t i = meter->processes.count; i-- > 0;)
        if (!meter->processes.items[i].living_tid)
            read_if_due(meter, &meter->processes.items[i]);
    meter->unread = meter->processes.count;
}

static void end_round(struct meter *meter)
{
    const uint64_t now = meter->round_at;
    struct resources round = meter->round;
    bool has_io = false, lacks_io = false;
    for_each (process, &meter->processes) {
        round.rss += process->memory.rss;
        has_io |= process->has_io;
        lacks_io |= !process->has_io && process->memory.rss;
    }
    const uint64_t rss = meter->pending.rss, time = now - meter->read_at;
    const uint64_t time_of_all = meter->processes.count ? time : 0;
    const uint64_t time_of_io = has_io && !lacks_io ? time : 0, time_of_rss = round.rss ? time : 0;
    round.used[RESOURCE_RSS_GAINED] =
        (struct resource_use){round.rss - MIN(rss, round.rss), time_of_rss};
    round.used[RESOURCE_RSS_LOST] = (struct resource_use){rss - MIN(rss, round.rss), time_of_rss};
    round.used[RESOURCE_READ_BYTES].time = round.used[RESOURCE_WRITE_BYTES].time = time_of_io;
    round.used[RESOURCE_MAJOR_FAULTS].time = round.used[RESOURCE_USER_TIME].time =
        round.used[RESOURCE_SYSTEM_TIME].time = time_of_all;
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        round.used[i].amount = round.used[i].time ? round.used[i].amount : 0;
    resources_merge(&meter->pending, &round);
    meter->read_at = now;
}

// Goes on with the round under way, or begins one.
static void read_slice(struct meter *meter)
{
    if (!meter->unread)
        begin_round(meter);
    const uint64_t until =
        meter->is_ending || has_few(meter) ? UINT64_MAX : clock_now() + LONGEST_SLICE;
    while (meter->unread && clock_now() < until) {
        struct metered_process *process = &meter->processes.items[--meter->unread];
        if (process->living_tid)
            read_if_due(meter, process);
    }
    if (!meter->unread)
        end_round(meter);
}

static void pay_for_slice(struct meter *meter)
{
    const struct unpaid_time began = time_share_begin();
    read_slice(meter);
    time_share_end(&meter->share, began, TIME_SHARE);
}

bool meter_begin(struct meter *meter, bool is_launch)
{
    meter->cgroups.kernel = meter->kernel;
    meter->began_at = UINT64_MAX;
    read_slice(meter);
    if (meter->unread)
        return false;
    // A command is forked some time before this, and is new all the same.
    meter->began_at = is_launch ? 0 : clock_read(CLOCK_BOOTTIME);
    meter->began_at -= meter->began_at % clock_ticks_to_ns(1);
    meter->pending = (struct resources){.rss = is_launch ? 0 : meter->pending.rss};
    meter->read_at = clock_now();
    return true;
}

void meter_continue(struct meter *meter)
{
    if (meter->unread)
        pay_for_slice(meter);
}

void meter_read(struct meter *meter)
{
    meter_continue(meter);
    if (meter->is_ending || (!meter->unread && clock_now() >= meter->read_at + SHORTEST_PAUSE &&
                             time_share_allows(&meter->share, BURST)))
        pay_for_slice(meter);
}

void meter_read_within_interval(struct meter *meter)
{
    const uint64_t pause = meter->collector->tasks.count * PAUSE_FOR_EACH_THREAD;
    if (clock_now() >= meter->read_at + MIN(pause, LONGEST_PAUSE))
        meter_read(meter);
}

static struct quota_group *cgroup_of(const struct meter *meter, const struct thread *thread,
                                     uint32_t *guess)
{
    const struct metered_process *process =
        hashmap_find_guessing(&meter->processes, &thread->key.pid, guess);
    return process ? process->cgroup : NULL;
}

static void add_quota_time(struct meter *meter, struct interval *interval)
{
    const uint64_t now = clock_now(), length = interval->summary.end - interval->summary.start;
    uint32_t guess = 0;
    for_each (thread, &interval->threads)
        if (thread->running)
            quota_add_running(cgroup_of(meter, thread, &guess), thread->running);
    struct resource_use *total = &interval->summary.resources.used[RESOURCE_QUOTA_TIME];
    for_each (thread, &interval->threads) {
        struct quota_group *cgroup = cgroup_of(meter, thread, &guess);
        if (!cgroup)
            continue;
        if (thread->running || thread->queued || has_few(meter))
            quota_refresh(cgroup, now);
        thread->quota = quota_time_of(cgroup, thread, length);
        total->amount += thread->quota;
        total->time = length;
    }
    if (total->amount)
        quota_split_waits(interval);
}

// Once a process has had a row it keeps one, so that the latest says when there is no more to tell.
static void add_row(struct interval *interval, struct metered_process *process)
{
    const struct growth_spell growth = growth_sustained(&process->growth);
    const struct process_info info = {
        .key = {process->key,
                process->title.text ? interval_add_text(interval, process->title.text) : NO_INDEX},
        .seen_at = interval->summary.end,
        .growth = growth.gained,
        .growth_time = growth.time,
        .quota_limit = quota_limit_of(process->cgroup),
        .has_epoll = process->has_epoll,
    };
    process->has_row |= process->title.text || info.growth || info.quota_limit || info.has_epoll;
    if (process->has_row)
        interval_put_process_info(interval, &info);
}

void meter_finish_interval(struct meter *meter, struct interval *interval)
{
    interval->summary.resources = meter->pending;
    meter->pending = (struct resources){.rss = meter->pending.rss};
    if (meter->collector->times_waits && meter->counts_children)
        exits_add_missing_time(interval, &meter->exits_balance);
    if (meter->collector->times_waits)
        add_quota_time(meter, interval);
    uint32_t guess = 0, last = NO_INDEX;
    for_each (thread, &interval->threads) {
        struct metered_process *process =
            hashmap_find_guessing(&meter->processes, &thread->key.pid, &guess);
        if (process && guess != last)
            add_row(interval, process);
        last = process ? guess : last;
    }
}

void meter_free(struct meter *meter)
{
    for_each (process, &meter->processes)
        release(meter, process);
    hashmap_free(&meter->processes);
    quota_groups_free(&meter->cgroups);
}
