#include "core/findings/evidence.h"
#include "util/text.h"

// Of the window. A saturated thread is runnable for the first, and running for the second.
#define LEAST_RUNNABLE 0.8
#define LEAST_RUNNING 0.1

struct table *evidence_query(struct evidence *evidence, const struct query *query)
{
    struct table *table = query_run(query, &evidence->input);
    evidence->found.names_pending |= table && table_facts(table)->names_pending;
    return table;
}

static int compare_times(const void *left, const void *right)
{
    const struct wait_row *a = left, *b = right;
    return COMPARE(b->time, a->time) ?: COMPARE(a->index, b->index);
}

static void find_busy_threads(struct evidence *evidence)
{
    for_each (total, &evidence->threads->rows) {
        const struct thread *thread = &total->thread;
        if (thread->key.tid <= 0)
            continue;
        if (!evidence->busiest || thread->running > evidence->busiest->running)
            evidence->busiest = thread;
        if (evidence->has_shares && evidence_share(evidence, thread->running) >= LEAST_RUNNING &&
            evidence_share(evidence, thread->running + thread->queued) >= LEAST_RUNNABLE)
            vector_push(&evidence->saturated, thread);
    }
}

// Those that a thread of one process holds while one of another waits.
static void find_shared_locks(struct evidence *evidence)
{
    for_each (wait, &evidence->waits) {
        const struct lock_holder *holder = &wait->details->holder;
        const uintptr_t object = (uintptr_t)wait->object;
        if (object && holder->tid && holder->pid != wait->pid)
            hashmap_intern(&evidence->shared_locks, &object);
    }
}

void evidence_gather(struct evidence *evidence, const struct query_input *input)
{
    evidence->input = *input;
    evidence->input.saved = &evidence->found.pins;
    evidence->summary = &input->window->summary;
    evidence->length = evidence->summary->end - evidence->summary->start;
    evidence->has_shares = evidence->length >= SHORTEST_WINDOW_FOR_SHARES;
    evidence->waits_table = evidence_query(evidence, &(struct query){.view = &WAITS_VIEW});
    if (!evidence->waits_table)
        return;
    for_each (interval, &input->window->intervals)
        latest_processes_add(&evidence->processes, *interval);
    struct result *result;
    const struct row *row;
    for (size_t i = 0; (row = result_listed_row(evidence->waits_table, i, &result)); i++) {
        const struct sample *sample = &row->sample;
        const struct row_waits *details = result_row_state(result, row, &WAIT_DETAILS);
        if (details && sample->thread->tid > 0 && !(row->flags & (ROW_OTHER | ROW_HEADING)))
            vector_push(&evidence->waits,
                        (struct wait_row){i, sample->thread->pid, sample->thread->tid,
                                          sample->waiting->reason, sample->waiting->object,
                                          sample->amount.period, sample->amount.samples,
                                          unpack_time(details->longest), details});
    }
    vector_sort(&evidence->waits, compare_times);
    evidence->threads = &result->threads;
    find_busy_threads(evidence);
    find_shared_locks(evidence);
}

void evidence_free(struct evidence *evidence)
{
    table_free(evidence->waits_table);
    table_free(evidence->cpu_profile);
    hashmap_free(&evidence->processes);
    vector_free(&evidence->waits);
    vector_free(&evidence->saturated);
    hashmap_free(&evidence->shared_locks);
    hashmap_free(&evidence->named);
}

const struct thread *evidence_thread(const struct evidence *evidence, int32_t pid, int32_t tid)
{
    const struct thread_id id = {pid, tid};
    const struct thread_total *total = hashmap_find(&evidence->threads->rows, &id);
    return total ? &total->thread : NULL;
}

uint64_t life_within(const struct thread *thread, uint64_t length)
{
    return thread && thread->flags & (THREAD_BORN | THREAD_EXITED)
               ? MIN(thread_life(thread), length)
               : length;
}

bool wait_may_be_parked(const struct wait_row *wait)
{
    const struct row_waits *details = wait->details;
    return wait->reason == WAIT_FUTEX && details->flags & WAIT_ON_LOCK && !details->holder.tid &&
           details->waiters == 1 && details->caller && wait->object &&
           starts_with(wait->object, "0x");
}

struct wait_group {
    struct group_key {
        uint64_t object; // the address of its interned name
        uint64_t caller; // the function, in place of an object
        int32_t pid;
        uint32_t reason;
    } key;
    struct wait_rows rows;
};

// A file is the same in every process. An address is not, unless its memory is shared.
static bool spans_processes(const struct evidence *evidence, const struct wait_row *wait)
{
    const uintptr_t object = (uintptr_t)wait->object;
    return object && (wait->reason != WAIT_FUTEX || hashmap_find(&evidence->shared_locks, &object));
}

void evidence_each_group(struct evidence *evidence, enum wait_grouping grouping,
                         bool (*passes)(const struct wait_row *wait),
                         void (*take)(struct evidence *evidence, const struct wait_rows *group))
{
    HASHMAP(struct wait_group) groups = {0};
    for_each (wait, &evidence->waits) {
        if (!passes(wait) || (grouping == BY_CALLER && !wait->details->caller))
            continue;
        struct group_key key = {.pid = spans_processes(evidence, wait) ? 0 : wait->pid,
                                .reason = wait->reason};
        if (grouping == BY_CALLER || wait_may_be_parked(wait))
            key.caller = wait->details->caller->function;
        else
            key.object = (uintptr_t)wait->object;
        struct wait_group *group = hashmap_put(&groups, &key);
        vector_push(&group->rows, wait);
    }
    for_each (group, &groups) {
        take(evidence, &group->rows);
        vector_free(&group->rows);
    }
    hashmap_free(&groups);
}

struct waiters waiters_of(const struct evidence *evidence, const struct wait_rows *group)
{
    struct waiters waiters = {0};
    for_each (wait, group) {
        const struct thread_id id = waiter_of(*wait);
        struct waiter *waiter = hashmap_put(&waiters, &id);
        waiter->time += (*wait)->time;
        waiter->life = MAX(waiter->time, life_within(evidence_thread(evidence, id.pid, id.tid),
                                                     summary_time_of_waits(evidence->summary)));
        waiters.time += (*wait)->time;
    }
    return waiters;
}

void waiters_free(struct waiters *waiters)
{
    hashmap_free(waiters);
}

struct finding *finding_add(struct evidence *evidence, enum finding_kind kind, double weight)
{
    return vector_push(&evidence->found,
                       (struct finding){kind, .rows = {.view = &THREADS_VIEW}, .weight = weight});
}

void finding_show_wait(struct finding *finding, const struct evidence *evidence,
                       const struct wait_row *wait)
{
    finding->rows.view = &WAITS_VIEW;
    query_pin_row(&finding->rows, evidence->waits_table, wait->index);
}

void finding_show_reason(struct finding *finding, const struct evidence *evidence,
                         const struct wait_row *wait)
{
    static const struct key_list REASON = {{KEY_REASON}};
    struct result *result;
    const struct row *row = result_listed_row(evidence->waits_table, wait->index, &result);
    finding->rows = (struct query){.view = &WAITS_VIEW};
    pin_keys(&finding->rows, result, row, &REASON);
}

bool evidence_has_named(struct evidence *evidence, enum finding_kind kind, struct thread_id thread)
{
    for (; evidence->findings_listed < evidence->found.count; evidence->findings_listed++) {
        const struct finding *finding = &evidence->found.items[evidence->findings_listed];
        for_each (id, &finding->threads) {
            const struct named_key key = {*id, finding->kind};
            hashmap_intern(&evidence->named, &key);
        }
    }
    const struct named_key key = {thread, kind};
    return hashmap_find(&evidence->named, &key);
}
