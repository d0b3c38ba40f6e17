#include "core/probe/holders.h"

#include "core/collect/probed_waits.h"
#include "core/collect/stacks.h"
#include "core/collect/tasks.h"
#include "core/probe/blocked_stacks.h"
#include "core/probe/file_holders.h"
#include "core/probe/mutexes.h"
#include "core/probe/objects.h"
#include "core/probe/owners.h"
#include "core/probe/runtimes.h"
#include "core/probe/wait_reason.h"

enum { LONGEST_CYCLE = 64 };
enum { OUTSIDER_TIME_SHARE = 500 };
#define OUTSIDER_BURST (5 * NS_PER_SECOND)
#define OUTSIDER_LIFE NS_PER_SECOND
#define OUTSIDER_KEPT (10 * NS_PER_SECOND)
#define SAMPLE_LIFE (250 * NS_PER_MS)

static struct lock_owner find_owner(struct probes *probes, struct thread_id waiter,
                                    const struct task_syscall *call)
{
    const enum wait_reason reason = wait_cause_of_syscall(call).reason;
    if (reason == WAIT_FILE_LOCK) {
        const int32_t pid = file_holders_find_lock(probes, waiter, call);
        int64_t threads = 0;
        if (!pid || !procfs_read_status(probes->kernel, pid, "Threads", &threads))
            return (struct lock_owner){0};
        return (struct lock_owner){{pid, pid}, .is_process = threads > 1};
    }
    const struct mutex_owner owner =
        reason == WAIT_FUTEX ? mutex_read_owner(waiter.tid, call) : (struct mutex_owner){0};
    if (!owner.tid)
        return (struct lock_owner){0};
    return (struct lock_owner){owners_find_thread(probes, waiter, owner, call->arguments[0]),
                               owner.tid, owner.by_layout, false};
}

static bool read_call(const struct probes *probes, struct thread_id id, struct task_syscall *call)
{
    struct task *task = tasks_find_thread(probes->collector, id);
    struct held_file file = {0};
    const bool done = procfs_read_syscall(probes->kernel, task ? &task->syscall_file : &file,
                                          id.pid, id.tid, call);
    if (!done && (errno == EACCES || errno == EPERM))
        notes_add_text(probes->notes,
                       "what a lock's holder does is unknown: reading another user's process needs "
                       "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
    held_file_close(&file);
    return done && call->number != SYSCALL_RUNNING;
}

// Its latest sample in the program's own code, or else its latest.
static void take_recent_sample(struct collector *collector, struct task *task, struct chain *chain)
{
    uint64_t chosen = 0;
    for (uint32_t age = 1; age <= RECENT_SAMPLES && collector->now < task->sampled_at + SAMPLE_LIFE;
         age++) {
        const uint64_t ip = task->recent_ips[(task->samples_taken - age) % RECENT_SAMPLES];
        const struct map *map = ip ? maps_find(&task->process->maps, ip) : NULL;
        const struct module *module = map ? maps_module(&task->process->maps, map) : NULL;
        chosen = chosen ?: ip;
        if (module && !runtimes_include(module)) {
            chosen = ip;
            break;
        }
    }
    const uint64_t words[] = {(uint64_t)PERF_CONTEXT_USER, chosen, CHAIN_CUT};
    chain_set(chain, words, chosen ? COUNT_OF(words) : 0);
}

static void take_outsiders_code(void *context, const struct record *record)
{
    const struct process_code *code = context;
    if (record->mmap.executable && record->mmap.inode)
        tasks_add_mapping(code->collector, code->process, record);
}

// No record will tell of its exit, which is when the symbolizer lets go of a process's JIT code.
void holders_forget_outsider(struct probes *probes)
{
    if (probes->outsider && !tasks_find_process(probes->collector, probes->outsider->pid))
        symbolizer_forget_process(probes->collector->symbolizer, probes->outsider->pid);
    outsider_release(probes->outsider);
    probes->outsider = NULL;
}

// No records tell of an unwatched process's mappings, so they are read now and then. Gives a
// reference, or NULL.
static struct process *read_outsider(struct probes *probes, int32_t pid)
{
    if (!probes->outsider || probes->outsider->pid != pid ||
        clock_now() >= probes->outsider_read_at + OUTSIDER_LIFE) {
        if (!time_share_allows(&probes->outsiders, OUTSIDER_BURST))
            return NULL;
        const struct unpaid_time began = time_share_begin();
        if (probes->outsider && probes->outsider->pid != pid)
            holders_forget_outsider(probes);
        struct process_code code = {probes->collector, alloc_one(struct process)};
        // As if its mappings were read in the far future, so that nothing else reads them.
        *code.process = (struct process){.pid = pid, .task_count = 1, .maps_read_at = INT64_MAX};
        code.process->version = ++probes->collector->last_version;
        procfs_read_maps(probes->kernel, pid,
                         &(struct record_sink){.take = take_outsiders_code, .context = &code});
        outsider_release(probes->outsider);
        probes->outsider = code.process;
        probes->outsider_read_at = clock_now();
        time_share_end(&probes->outsiders, began, OUTSIDER_TIME_SHARE);
    }
    probes->outsider->task_count++;
    return probes->outsider;
}

static uint64_t time_of_birth(const struct task_stat *stat)
{
    const uint64_t now = clock_now(), age = clock_read(CLOCK_BOOTTIME) - stat->started_at;
    return now - MIN(age, now);
}

// NULL if it has gone.
static struct probed_holder *look_at(struct probes *probes, struct lock_owner owner)
{
    struct task *task = tasks_find_thread(probes->collector, owner.id);
    const bool is_watched = task && task->state != TASK_EXITED;
    struct task_stat stat;
    if (!is_watched &&
        (!procfs_read_stat(probes->kernel, owner.id.pid, owner.id.tid, &stat) || stat.is_exiting))
        return NULL;
    struct probed_holder *holder = alloc_one(struct probed_holder);
    *holder = (struct probed_holder){
        .references = 1, .name.tid = owner.id.tid, .pid = owner.id.pid, .seen_at = clock_now()};
    holder->task = is_watched ? task->serial : 0;
    holder->born_at = is_watched ? task->born_at : time_of_birth(&stat);
    memcpy(holder->name.comm, is_watched ? task->comm : stat.comm, COMM_SIZE);
    struct task_syscall call;
    if (owner.is_process)
        return holder;
    struct process *process = tasks_find_process(probes->collector, owner.id.pid);
    const bool is_blocked = read_call(probes, owner.id, &call);
    if (is_blocked) {
        holder->doing = objects_interpret(probes, owner.id, &call);
        if (!process)
            process = holder->outsider = read_outsider(probes, owner.id.pid);
        if (process)
            blocked_stack_read(probes, process, owner.id.tid, &call, &holder->doing.user_chain);
    } else if (is_watched) {
        take_recent_sample(probes->collector, task, &holder->doing.user_chain);
    }
    if (is_watched)
        blocked_script_read(probes, task, is_blocked ? &call : NULL, &holder->doing.script);
    return holder;
}

static struct probed_holder *holder_of_round(struct probes *probes, struct lock_owner owner)
{
    const int32_t key = owner.is_process ? -owner.id.tid : owner.id.tid;
    const struct seen_holder *seen = hashmap_find(&probes->holders, &key);
    if (seen)
        return seen->holder;
    struct probed_holder *holder = look_at(probes, owner);
    return hashmap_put(&probes->holders, &key)->holder = holder;
}

static struct lock_owner owner_of_round(struct probes *probes, struct thread_id waiter,
                                        const struct probed_wait *wait)
{
    const uint64_t *arguments = wait->call.arguments;
    const struct lock_key key = {wait->address, (uint32_t)arguments[1], (uint32_t)arguments[2],
                                 waiter.pid};
    const struct seen_lock *seen = hashmap_find(&probes->locks, &key);
    const struct lock_owner owner = seen ? seen->owner : find_owner(probes, waiter, &wait->call);
    if (!seen && owner.claimed)
        hashmap_put(&probes->locks, &key)->owner = owner;
    return owner;
}

void holders_end_round(struct probes *probes)
{
    hashmap_clear(&probes->locks);
    for_each (seen, &probes->holders)
        probed_holder_release(seen->holder);
    hashmap_clear(&probes->holders);
    if (probes->outsider && clock_now() >= probes->outsider_read_at + OUTSIDER_KEPT)
        holders_forget_outsider(probes);
}

struct cycle {
    size_t length;
    struct cycle_member {
        struct thread_id id;
        uint64_t blocks; // how often it has blocked
    } members[LONGEST_CYCLE];
};

// False unless the holders lead back to `start`, through waits that have no timeout.
static bool read_cycle(struct probes *probes, struct thread_id start, struct cycle *cycle)
{
    *cycle = (struct cycle){0};
    for (struct thread_id at = start; cycle->length < LONGEST_CYCLE;) {
        struct task_syscall call;
        struct task_switches switches;
        if (!procfs_read_switches(probes->kernel, at.pid, at.tid, &switches) ||
            switches.is_runnable || !read_call(probes, at, &call) ||
            wait_cause_of_syscall(&call).flags & WAIT_HAS_TIMEOUT)
            return false;
        cycle->members[cycle->length++] = (struct cycle_member){at, switches.voluntary};
        const struct lock_owner owner = find_owner(probes, at, &call);
        at = owner.id;
        if (!at.tid || owner.is_process)
            return false;
        for (size_t i = 0; i < cycle->length; i++)
            if (cycle->members[i].id.tid == at.tid)
                return i == 0;
    }
    return false;
}

// The threads are read one after another. If none has run by a second reading, all were blocked at
// once.
static bool is_deadlocked(struct probes *probes, struct thread_id waiter,
                          struct probed_holder *holder)
{
    if (holder->doing.reason != WAIT_FUTEX && holder->doing.reason != WAIT_FILE_LOCK)
        return false;
    // Of all who wait for one holder, at most one is in its cycle: the last.
    if (!holder->was_traced) {
        struct cycle first, second;
        const struct thread_id start = {holder->pid, holder->name.tid};
        if (read_cycle(probes, start, &first) && read_cycle(probes, start, &second) &&
            first.length == second.length &&
            memcmp(first.members, second.members, sizeof first.members) == 0)
            holder->closes_cycle = first.members[first.length - 1].id.tid;
        holder->was_traced = true;
    }
    return holder->closes_cycle == waiter.tid;
}

static struct lock_owner owner_of_gil(struct probes *probes, const struct task *task, uint64_t gil)
{
    const struct thread_id waiter = {task->process->pid, task->tid};
    const struct mutex_owner owner = {.tid = pythons_gil_holder(probes->pythons, task, gil)};
    return (struct lock_owner){.id = owner.tid ? owners_find_thread(probes, waiter, owner, gil)
                                               : (struct thread_id){0}};
}

void holders_find(struct probes *probes, struct task *task, struct probed_wait *wait)
{
    const struct thread_id waiter = {task->process->pid, task->tid};
    const struct lock_owner owner =
        wait->gil ? owner_of_gil(probes, task, wait->gil) : owner_of_round(probes, waiter, wait);
    probed_holder_release(wait->holder);
    wait->holder = NULL;
    wait->flags &= ~(uint32_t)(WAIT_DEADLOCKED | WAIT_HOLDER_READ);
    if (owner.claimed && owner.claimed != wait->claimed_by) {
        wait->claimed_since = wait->claimed_by ? clock_now() : task->entered_at;
        wait->claimed_by = owner.claimed;
    }
    struct probed_holder *holder = owner.id.tid ? holder_of_round(probes, owner) : NULL;
    // A mutex keeps the tid of an owner that has exited, and a later thread may be given it.
    if (!holder || (owner.claimed && holder->born_at > wait->claimed_since))
        return;
    const bool deadlocked = is_deadlocked(probes, waiter, holder);
    // Otherwise the waiter has just been given the lock.
    if (owner.id.tid == waiter.tid && !owner.is_process && !deadlocked)
        return;
    holder->references++;
    wait->holder = holder;
    wait->flags &= ~(uint32_t)WAIT_FOR_EVENT;
    wait->flags |= WAIT_ON_LOCK | (owner.by_layout ? WAIT_HOLDER_READ : 0U) |
                   (deadlocked ? WAIT_DEADLOCKED : 0U);
}
