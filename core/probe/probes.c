#include "core/probe/probes.h"

#include "core/collect/probed_waits.h"
#include "core/collect/scheduler.h"
#include "core/collect/tasks.h"
#include "core/collect/waits.h"
#include "core/probe/blocked_stacks.h"
#include "core/probe/file_scans.h"
#include "core/probe/holders.h"
#include "core/probe/objects.h"
#include "core/probe/peers.h"
#include "core/probe/wait_reason.h"

#include <errno.h>
#include <sched.h>

enum { PROBES_PER_SECOND = 100, PROBES_AT_A_TIME = 128 };

// A wait of a few microseconds is nearly always over before /proc can tell of it. A thread that has
// been switched in this often since its last probe is read repeatedly until it is caught waiting.
enum { SLICES_FOR_RETRIES = 500, RETRIES_A_ROUND = 256 };
#define RETRY_PAUSE (500 * NS_PER_MS)

// On pmutop's own CPU such a thread cannot run, and so its short waits end and no others begin
// while a round is prepared. pmutop steps aside for a random time, and looks as soon as it is back.
enum { SLICES_FOR_STEPPING_ASIDE = 50, RETRIES_FOR_STEPPING_ASIDE = 32 };
#define TIME_ASIDE (200 * NS_PER_US) // on average

// A chase looks this often. Each look is paid for with CHASE_PRICE, so after a first 1,500 there
// are 20 a second, which are saved up for a burst.
#define CHASE_STEP (400 * NS_PER_US)
#define CHASE_PRICE (50 * NS_PER_MS)
#define CHASE_CREDIT (1500 * CHASE_PRICE)
#define CHASE_BURST (200 * CHASE_PRICE)

enum { FOLLOWING_TIME_SHARE = 1000 };
#define FOLLOWING_BURST (2 * NS_PER_SECOND)
#define LONGEST_FOLLOWING (3 * NS_PER_MS) // in one round
#define HOLDER_LIFE (3 * NS_PER_SECOND)

static void note_denial(struct probes *probes)
{
    const int64_t scope = kernel_setting(probes->kernel, "kernel/yama/ptrace_scope", 0);
    static const char effect[] =
        "waits have a reason from wchan, but no lock, file, caller or holder";
    if (scope > 0)
        notes_add_kind(probes->notes, NOTE_CANNOT_TRACE,
                       "%s: kernel.yama.ptrace_scope is %d, which hides system calls; launch the "
                       "command from pmutop, or use CAP_SYS_PTRACE",
                       effect, (int)scope);
    else
        notes_add_kind(probes->notes, NOTE_CANNOT_TRACE,
                       "%s: reading another user's system calls needs CAP_SYS_PTRACE and "
                       "CAP_DAC_READ_SEARCH",
                       effect);
}

void probes_free(struct probes *probes)
{
    objects_free(probes);
    holders_forget_outsider(probes);
    wakeups_free(&probes->wakeups);
    open_files_free(&probes->open_files);
    vector_free(&probes->followed[PARTNER_HOLDER].tids);
    vector_free(&probes->followed[PARTNER_PEER].tids);
    vector_free(&probes->all_locks.all);
    hashmap_free(&probes->locks);
    hashmap_free(&probes->holders);
    hashmap_free(&probes->peers);
    hashmap_free(&probes->inner_threads);
    hashmap_free(&probes->shared_locks);
}

// A stopped thread still shows the system call that it was in. Threads stop together, so one is
// asked, and none while another is running or has been preempted.
static bool is_stopped(const struct probes *probes, const struct task *task)
{
    struct process *process = task->process;
    const struct task *sibling = tasks_find(probes->collector, process->last_sampled);
    if (sibling && sibling->process == process &&
        (sibling->state == TASK_RUNNING || sibling->state == TASK_QUEUED))
        return false;
    struct task_stat stat;
    if (process->probed_at != probes->collector->now)
        process->is_stopped = procfs_read_stat(probes->kernel, process->pid, task->tid, &stat) &&
                              (stat.state == 'T' || stat.state == 't');
    process->probed_at = probes->collector->now;
    return process->is_stopped;
}

static struct task_syscall read_syscall(struct probes *probes, struct task *task)
{
    struct task_syscall call;
    probes->last_read_at = clock_now();
    if (!procfs_read_syscall(probes->kernel, &task->syscall_file, task->process->pid, task->tid,
                             &call)) {
        if (errno == EACCES || errno == EPERM)
            note_denial(probes);
        call = (struct task_syscall){.number = SYSCALL_NONE};
    }
    return call;
}

static bool is_due_for_retries(const struct collector *collector, const struct task *task)
{
    return task->credited.slices >= task->slices_at_probe + SLICES_FOR_RETRIES &&
           collector->now >= task->next_retry;
}

static bool is_on_our_cpu(const struct probes *probes, const struct task *task)
{
    struct task_stat stat;
    return procfs_read_stat(probes->kernel, task->process->pid, task->tid, &stat) &&
           stat.cpu == sched_getcpu();
}

static struct task_syscall read_after_stepping_aside(struct probes *probes, struct task *task,
                                                     struct task_syscall before)
{
    if (probes->retries < RETRIES_FOR_STEPPING_ASIDE)
        return before;
    probes->retries -= RETRIES_FOR_STEPPING_ASIDE;
    const struct timespec pause =
        clock_timespec(TIME_ASIDE / 2 + hash_mix(clock_now(), 0) % TIME_ASIDE);
    nanosleep(&pause, NULL);
    const struct task_syscall call = read_syscall(probes, task);
    if (task->state != TASK_UNTRACKED && memcmp(&call, &before, sizeof call) != 0)
        task->off_cpu_chain_time = 0; // that stack is of an earlier wait now
    return call;
}

static struct task_syscall catch_waiting(struct probes *probes, struct task *task)
{
    const bool may_retry = is_due_for_retries(probes->collector, task);
    struct task_syscall call = read_syscall(probes, task);
    if (task->shares_our_cpu &&
        task->credited.slices >= task->slices_at_probe + SLICES_FOR_STEPPING_ASIDE)
        call = read_after_stepping_aside(probes, task, call);
    task->slices_at_probe = task->credited.slices;
    if (call.number != SYSCALL_RUNNING || !may_retry)
        return call;
    task->shares_our_cpu = is_on_our_cpu(probes, task);
    if (task->shares_our_cpu)
        return read_after_stepping_aside(probes, task, call);
    // Half are left for the next thread.
    for (const size_t left = probes->retries / 2;
         probes->retries > left && call.number == SYSCALL_RUNNING; probes->retries--)
        call = read_syscall(probes, task);
    if (call.number != SYSCALL_RUNNING)
        task->next_retry = probes->collector->now + RETRY_PAUSE;
    return call;
}

static struct thread_id id_of(const struct task *task)
{
    return (struct thread_id){task->process->pid, task->tid};
}

static enum partner_kind partner_of(const struct probed_wait *wait)
{
    if (wait->flags & WAIT_ON_LOCK)
        return PARTNER_HOLDER;
    return peers_may_have(wait) ? PARTNER_PEER : PARTNER_NONE;
}

static void find_partner(struct probes *probes, struct task *task, struct probed_wait *wait)
{
    if (partner_of(wait) == PARTNER_PEER)
        peers_find(probes, id_of(task), wait);
    else if (wait->reason == WAIT_FUTEX || wait->reason == WAIT_FILE_LOCK)
        holders_find(probes, task, wait);
}

// Only a thread that another keeps waking makes the user miss the waker.
static void note_missing_waker(struct probes *probes, const struct task *task,
                               const struct probed_wait *seen)
{
    const bool is_futex = seen->reason == WAIT_FUTEX && seen->flags == WAIT_FOR_EVENT;
    if (!task->probed.time || !(is_futex || seen->is_peer_unnamed))
        return;
    const char *wait = is_futex ? "a futex wait" : "a wait on a pipe or socket";
    if (probes->wakeups.obstacle)
        notes_add_kind(probes->notes,
                       probes->wakeups.lacks_right ? NOTE_NO_RIGHT_TO_WAKERS : NOTE_GENERAL,
                       "who ends %s is unknown: %s", wait, probes->wakeups.obstacle);
    else if (wakeups_are_paused(&probes->wakeups))
        notes_add(&probes->collector->open->summary.notes,
                  "who ends %s is unknown while the overhead budget keeps switch records "
                  "off; --overhead off finds out",
                  wait);
}

static struct probed_wait interpret(struct probes *probes, const struct task *task,
                                    const struct task_syscall *call)
{
    if (!is_stopped(probes, task))
        return objects_interpret(probes, id_of(task), call);
    return (struct probed_wait){
        .reason = WAIT_OTHER, .pc = call->pc, .text = alloc_string("stopped"), .fd = -1};
}

static void probe(struct probes *probes, struct task *task)
{
    const struct task_syscall call = catch_waiting(probes, task);
    if (call.number == SYSCALL_RUNNING)
        return;
    // What can change comes first: wchan where the call gives no reason, and then the stack.
    const bool needs_wchan = wait_cause_of_syscall(&call).reason == WAIT_UNKNOWN;
    struct probed_wait seen =
        needs_wchan ? interpret(probes, task, &call) : (struct probed_wait){0};
    if (needs_wchan && seen.reason == WAIT_UNKNOWN)
        return;
    const uint64_t read_by = clock_now();
    struct chain user_chain = {0};
    struct script_stack script = {0};
    blocked_script_read(probes, task, &call, &script);
    blocked_stack_read(probes, task->process, task->tid, &call, &user_chain);
    if (!needs_wchan)
        seen = interpret(probes, task, &call);
    seen.time = probes->last_read_at;
    seen.read_by = read_by;
    seen.call = call;
    seen.user_chain = user_chain;
    seen.script = script;
    if (seen.reason == WAIT_FUTEX && script.frames.count &&
        pythons_takes_lock(probes->pythons, task, &script))
        seen.flags = (seen.flags & ~(uint32_t)WAIT_FOR_EVENT) | WAIT_ON_LOCK;
    find_partner(probes, task, &seen);
    const enum partner_kind partner = partner_of(&seen);
    if (partner != PARTNER_NONE && !task->is_followed[partner]) {
        task->is_followed[partner] = true;
        vector_push(&probes->followed[partner].tids, task->tid);
    }
    probes->wants_wakers |= seen.reason != WAIT_DISK && (seen.address || seen.text);
    note_missing_waker(probes, task, &seen);
    probed_waits_add(probes->collector, task, seen);
}

static bool still_waits(const struct task *task, enum partner_kind partner)
{
    return task && task->is_followed[partner] && probed_waits_is_current(task) &&
           (task->state == TASK_BLOCKED || task->state == TASK_UNTRACKED) &&
           partner_of(&task->probed) == partner;
}

// A lock changes hands, and its holder moves on, while a waiter sleeps. The time so far goes to
// what was seen last.
static void follow_in_turns(struct probes *probes, enum partner_kind partner)
{
    struct followed_waits *followed = &probes->followed[partner];
    if (!followed->tids.count || !time_share_allows(&followed->share, FOLLOWING_BURST))
        return;
    const struct unpaid_time began = time_share_begin();
    const uint64_t until = clock_now() + LONGEST_FOLLOWING;
    for (size_t left = followed->tids.count; left && clock_now() < until; left--) {
        const size_t at = followed->next % followed->tids.count;
        struct task *task = tasks_find(probes->collector, followed->tids.items[at]);
        const bool goes_on = still_waits(task, partner);
        followed->next = at + goes_on;
        if (goes_on) {
            if (task->probed.holder)
                scheduler_credit(probes->collector, task);
            find_partner(probes, task, &task->probed);
            continue;
        }
        followed->tids.items[at] = followed->tids.items[--followed->tids.count];
        if (task)
            task->is_followed[partner] = false;
    }
    time_share_end(&followed->share, began, FOLLOWING_TIME_SHARE);
}

// Where following has fallen behind, the holder is unknown. A deadlock lasts by itself.
static void drop_stale_holders(struct probes *probes)
{
    const uint64_t now = clock_now();
    for_each (tid, &probes->followed[PARTNER_HOLDER].tids) {
        struct task *task = tasks_find(probes->collector, *tid);
        if (!still_waits(task, PARTNER_HOLDER) || !task->probed.holder ||
            task->probed.flags & WAIT_DEADLOCKED ||
            now < task->probed.holder->seen_at + HOLDER_LIFE)
            continue;
        scheduler_credit(probes->collector, task);
        probed_holder_release(task->probed.holder);
        task->probed.holder = NULL;
    }
}

uint64_t probes_chase(struct probes *probes)
{
    struct collector *collector = probes->collector;
    probes->is_chasing =
        collector->chased.count && !collector->is_polled && waits_event(collector) != SIZE_MAX &&
        time_share_allows(&probes->chasing,
                          probes->is_chasing ? CHASE_CREDIT : CHASE_CREDIT - CHASE_BURST);
    if (!probes->is_chasing)
        return UINT64_MAX;
    for (size_t i = collector->chased.count; i--;) {
        struct task *task = tasks_find(collector, collector->chased.items[i]);
        if (!task || !task->unprobed_waits || task->state == TASK_EXITED ||
            collector->now > task->entered_at + NS_PER_SECOND) {
            collector->chased.items[i] = collector->chased.items[--collector->chased.count];
            if (task)
                task->is_chased = false;
        } else if (task->state == TASK_BLOCKED && !probed_waits_is_current(task)) {
            probe(probes, task);
            probes->chasing.paid_until += 2 * CHASE_PRICE;
        }
    }
    holders_end_round(probes);
    const uint64_t now = clock_now();
    probes->chasing.paid_until = MAX(probes->chasing.paid_until, now) + CHASE_PRICE;
    return now + CHASE_STEP / 2 + hash_mix(now, 0) % CHASE_STEP;
}

static void refill(struct probes *probes)
{
    const uint64_t step = NS_PER_SECOND / PROBES_PER_SECOND;
    const uint64_t earned = (clock_now() - probes->refilled_at) / step;
    probes->refilled_at += earned * step;
    if (probes->allowance < PROBES_PER_SECOND)
        probes->allowance = (size_t)MIN(probes->allowance + earned, PROBES_PER_SECOND);
}

uint64_t probes_ready_at(const struct probes *probes)
{
    const size_t wanted = MIN(probes->collector->probe_queue.count, PROBES_PER_SECOND / 2);
    const size_t lacking = wanted - MIN(probes->allowance, wanted);
    return probes->refilled_at + lacking * (NS_PER_SECOND / PROBES_PER_SECOND);
}

bool probes_run(struct probes *probes)
{
    struct collector *collector = probes->collector;
    if (waits_event(collector) == SIZE_MAX &&
        collector->probe_queue.count <= collector->tasks.count)
        return false;
    refill(probes);
    if (probes->wants_wakers && waits_event(collector) != SIZE_MAX)
        wakeups_renew(&probes->wakeups);
    file_scans_continue(probes);
    follow_in_turns(probes, PARTNER_HOLDER);
    drop_stale_holders(probes);
    follow_in_turns(probes, PARTNER_PEER);
    probes->retries = RETRIES_A_ROUND;
    size_t taken = 0, probed = 0;
    while (taken < collector->probe_queue.count && probes->allowance && probed < PROBES_AT_A_TIME) {
        struct task *task = tasks_find(collector, collector->probe_queue.items[taken++]);
        if (!task)
            continue;
        task->wants_probe = false;
        if (task->state != TASK_BLOCKED && task->state != TASK_UNTRACKED &&
            !is_due_for_retries(collector, task))
            continue;
        probe(probes, task);
        probes->allowance--;
        probed++;
    }
    holders_end_round(probes);
    probes->had_work = taken > 0 || (probes->wants_wakers && !probes->wakeups.opened_at) ||
                       probes->open_files.began_at;
    vector_splice(&collector->probe_queue, 0, taken, 0);
    return probed == PROBES_AT_A_TIME;
}
