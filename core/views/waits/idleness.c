// Which waits are for work. The call alone does not tell: a consumer that a busy producer keeps
// waiting makes the same one as a worker in an idle pool.
#include "core/resolve/code_roles.h"
#include "core/views/waits/fields.h"
#include "util/clock.h"
#include "util/text.h"

#define BUSY_SHARE 0.8 // of the window, on a CPU or waiting for one
#define LONG_SLEEP (50 * NS_PER_MS)
// Of the wait. It takes a while to find the peer, and then to see that it is busy.
#define LEAST_WITH_BUSY_PEER 0.3
// In a pool that takes turns, some thread waits for a job nearly all the while that another waits
// for the lock, and they add up to no more than one.
#define LEAST_DURING_TURNS 0.8
#define MOST_DURING_TURNS 1.1 // of the window

// Something in a process: a function, or a lock by the address of its interned name.
struct process_part {
    int64_t pid;
    uint64_t id;
};

struct job_waits {
    struct process_part key; // their caller
    uint64_t time, ended;
};

struct busy_id {
    int32_t key;
    int32_t pid; // 0 where threads of several processes have had that id
};

struct others {
    HASHMAP(struct busy_id) busy, with_busy_thread; // by tid, and by pid
    HASHMAP(struct { struct thread_id key; }) holders;
    HASHMAP(struct job_waits) job_waits;
    HASHMAP(struct { struct process_part key; }) accept_locks;
};

static bool can_have_had_name(const struct result *result, struct thread_id id, const char *comm)
{
    struct thread_key key = {.pid = id.pid, .tid = id.tid};
    if (comm)
        memcpy(key.comm, comm, strnlen(comm, COMM_SIZE));
    const struct thread_total *latest = hashmap_find(&result->threads.rows, &id);
    // A peer goes by its main thread, which need not be watched. A thread that lived through the
    // window shared its tid with none, however often it changed its name.
    if (!latest || !(latest->thread.flags & (THREAD_BORN | THREAD_EXITED)) ||
        memcmp(latest->thread.key.comm, key.comm, COMM_SIZE) == 0)
        return true;
    for_each (interval, &result->input->window->intervals)
        if (hashmap_find(&(*interval)->threads, &key))
            return true;
    return false;
}

// A wait keeps its waker's tid and name. That tid may have been another thread's, watched or not.
static int32_t find_busy_waker(const struct result *result, const struct others *others,
                               const struct row_waits *waits)
{
    const struct busy_id *busy = hashmap_find(&others->busy, &waits->waker);
    if (!busy && waits->flags & WAIT_WAKER_IS_PEER)
        busy = hashmap_find(&others->with_busy_thread, &waits->waker);
    return busy && can_have_had_name(result, (struct thread_id){busy->pid, busy->key},
                                     waits->waker_comm)
               ? busy->pid
               : 0;
}

static void find_busy_threads(const struct result *result, struct others *others)
{
    for_each (total, &result->threads.rows) {
        if ((double)(total->thread.running + total->thread.queued) <
            BUSY_SHARE * (double)result_length(result))
            continue;
        hashmap_put(&others->busy, &total->key.tid)->pid = total->key.pid;
        hashmap_put(&others->with_busy_thread, &total->key.pid)->pid = total->key.pid;
    }
    if (!others->busy.count)
        return;
    for_each (total, &result->threads.rows) {
        struct busy_id *busy = hashmap_find(&others->busy, &total->key.tid);
        if (busy && busy->pid != total->key.pid)
            busy->pid = 0;
    }
}

bool polls_one_pipe(enum wait_reason reason, const char *object)
{
    return reason == WAIT_POLL && object && !strstr(object, ", ") &&
           (starts_with(object, "pipe:") || strstr(object, "] unix"));
}

bool waits_have_busy_peer(const struct row_waits *waits, uint64_t time)
{
    return (double)waits->time_for_busy_peer > LEAST_WITH_BUSY_PEER * (double)time;
}

// A holder may poll before it accepts. A TCP socket with no other end is one that listens.
static bool waits_for_connection(const struct lock_holder *holder)
{
    const char *object = holder->object;
    return holder->accepts ||
           ((holder->reason == WAIT_READ || holder->reason == WAIT_POLL) && object &&
            strstr(object, "] tcp ") && !strstr(object, "->") && !strstr(object, " and more"));
}

static struct process_part lock_of(const struct row *row)
{
    return (struct process_part){row->sample.thread->pid, (uintptr_t)row->sample.waiting->object};
}

// A runtime's function that starts threads may have the code of any of them inlined.
static bool has_own_caller(const struct row_waits *waits)
{
    return waits->caller && !code_is_runtime(waits->caller);
}

static bool may_be_for_job(const struct row *row, const struct row_waits *waits)
{
    return row->sample.waiting->reason == WAIT_FUTEX &&
           !(waits->flags & (WAIT_ON_LOCK | WAIT_HAS_TIMEOUT)) &&
           waits->time_for_events > row->sample.amount.period / 2 && has_own_caller(waits);
}

// A pool's threads may take a lock so that only one at a time waits for a connection or, as with
// Rust's shared receivers, for a job. Rust's locks have no known holder, but there the same
// function waits for the job, at least about as often as for the lock.
static bool waits_for_its_turn(const struct result *result, const struct others *others,
                               const struct row *row, const struct row_waits *waits)
{
    if (waits->holder.tid)
        return waits_for_connection(&waits->holder);
    if (!(waits->flags & WAIT_ON_LOCK))
        return false;
    const struct process_part lock = lock_of(row);
    if (lock.id && hashmap_find(&others->accept_locks, &lock))
        return true;
    if (!has_own_caller(waits))
        return false;
    const struct process_part caller = {lock.pid, waits->caller->function};
    const struct job_waits *jobs = hashmap_find(&others->job_waits, &caller);
    const struct amount amount = row->sample.amount;
    return jobs && amount.samples <= jobs->ended + 1 &&
           (double)jobs->time >= LEAST_DURING_TURNS * (double)amount.period &&
           (double)jobs->time <= MOST_DURING_TURNS * (double)result_length(result);
}

static bool is_starved(const struct others *others, const struct row *row,
                       const struct row_waits *waits)
{
    const enum wait_reason reason = row->sample.waiting->reason;
    if (waits->is_service || row->sample.amount.samples < 2 ||
        (reason != WAIT_FUTEX && reason != WAIT_READ &&
         !polls_one_pipe(reason, row->sample.waiting->object)))
        return false;
    if (waits->waker)
        return waits->busy_waker_pid || waits_have_busy_peer(waits, row->sample.amount.period);
    return reason == WAIT_FUTEX && !(waits->flags & WAIT_HAS_TIMEOUT) &&
           hashmap_find(&others->with_busy_thread, &row->sample.thread->pid);
}

static bool is_idle(const struct others *others, const struct row *row,
                    const struct row_waits *waits)
{
    const struct amount amount = row->sample.amount;
    const enum wait_reason reason = row->sample.waiting->reason;
    const struct thread_id id = {row->sample.thread->pid, row->sample.thread->tid};
    if (waits->flags & WAIT_ON_LOCK || hashmap_find(&others->holders, &id) ||
        is_starved(others, row, waits))
        return false;
    if (waits->time_for_events > amount.period / 2)
        return true;
    // One reader may be waiting for an answer. Several on one pipe or socket are a pool.
    if (reason == WAIT_READ)
        return row->sample.waiting->object && waits->waiters > 1 && !(row->flags & ROW_OTHER);
    // A thread that only ticks sleeps in its own loop. A sleep deep in other work holds that up.
    if (reason == WAIT_SLEEP)
        return waits->time_outermost > amount.period / 2 &&
               amount.period / LONG_SLEEP >= amount.samples;
    return reason == WAIT_CHILD && !amount.samples;
}

static void learn_from_row(struct others *others, const struct row *row,
                           const struct row_waits *waits)
{
    const struct thread_id holder = {waits->holder.pid, waits->holder.tid};
    const struct process_part lock = lock_of(row);
    if (waits_for_connection(&waits->holder))
        hashmap_intern(&others->accept_locks, &lock);
    else if (waits->holder.reason != WAIT_UNKNOWN)
        hashmap_intern(&others->holders, &holder);
    if (!may_be_for_job(row, waits))
        return;
    const struct process_part caller = {lock.pid, waits->caller->function};
    struct job_waits *jobs = hashmap_put(&others->job_waits, &caller);
    jobs->time += row->sample.amount.period;
    jobs->ended += row->sample.amount.samples;
}

void judge_idleness(struct result *result)
{
    struct others others = {0};
    find_busy_threads(result, &others);
    for_each (row, &result->rows)
        learn_from_row(&others, row, result_row_state(result, row, &WAIT_DETAILS));
    for_each (row, &result->rows) {
        struct row_waits *waits = result_row_state(result, row, &WAIT_DETAILS);
        waits->is_service = row->sample.waiting->reason == WAIT_FUTEX &&
                            waits->time_in_program < row->sample.amount.period / 2;
        waits->busy_waker_pid = waits->waker ? find_busy_waker(result, &others, waits) : 0;
        waits->is_idle =
            waits_for_its_turn(result, &others, row, waits) || is_idle(&others, row, waits);
    }
    hashmap_free(&others.busy);
    hashmap_free(&others.with_busy_thread);
    hashmap_free(&others.holders);
    hashmap_free(&others.job_waits);
    hashmap_free(&others.accept_locks);
}
