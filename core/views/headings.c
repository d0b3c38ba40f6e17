#include "core/views/headings.h"

#include "core/query/order.h"
#include "core/views/activity.h"
#include "core/views/view.h"

struct process {
    int32_t key;
    uint32_t row;         // its heading, or its only thread
    uint32_t count, next; // of its threads; where the next goes in the new order
};

struct processes {
    HASHMAP(struct process) by_pid;
};

static uint32_t add_heading(struct result *result, uint64_t id, struct thread_key thread)
{
    struct sample sample = EMPTY_SAMPLE;
    sample.thread = &thread;
    struct row *row = result_row(result, id, &sample);
    row->flags = ROW_HEADING;
    activity_add_row(result);
    return (uint32_t)(row - result->rows.items);
}

static void add_to_heading(struct result *result, uint32_t heading, uint32_t thread)
{
    struct row *sum = &result->rows.items[heading];
    const struct row *row = &result->rows.items[thread];
    amount_add(&sum->sample.amount, row->sample.amount);
    amount_add(&sum->before, row->before);
    sum->sample.weight += row->sample.weight;
    activity_add(result, activity_of(result, sum), activity_of(result, row));
}

static struct process *process_of(struct processes *processes, const struct result *result,
                                  uint32_t row)
{
    return hashmap_put(&processes->by_pid, &result->rows.items[row].sample.thread->pid);
}

// It goes by the name of its main thread or, where that is not known, of this one.
static uint32_t add_process_heading(struct result *result, uint32_t member)
{
    struct thread_key thread = *result->rows.items[member].sample.thread;
    thread.tid = thread.pid;
    return add_heading(
        result, key_hash(KEY_PID, &result->resolver, &result->rows.items[member].sample), thread);
}

// A process with one thread needs no heading.
static void sum_processes(struct result *result, struct processes *processes)
{
    for_each (row, &result->order) {
        struct process *process = process_of(processes, result, *row);
        if (process->count == 1) {
            const uint32_t first = process->row;
            process->row = add_process_heading(result, first);
            add_to_heading(result, process->row, first);
        }
        if (process->count++)
            add_to_heading(result, process->row, *row);
        else
            process->row = *row;
    }
}

// A heading's history includes threads that ended before the window began.
static uint32_t find_process_heading(struct result *result, void *context,
                                     const struct thread_key *thread)
{
    (void)result;
    struct processes *processes = context;
    const struct process *process = hashmap_find(&processes->by_pid, &thread->pid);
    return process && process->count > 1 ? process->row : NO_INDEX;
}

static uint32_t find_top_heading(struct result *result, void *context,
                                 const struct thread_key *thread)
{
    struct sample sample = EMPTY_SAMPLE;
    sample.thread = thread;
    const bool passes = (!result->query->pin_count && !result->query->comms) ||
                        filter_passes(result->query, FACET_THREAD, &result->resolver, &sample);
    return passes ? *(const uint32_t *)context : NO_INDEX;
}

static void group_by_process(struct result *result)
{
    struct processes processes = {0};
    sum_processes(result, &processes);
    activity_trace(result, find_process_heading, &processes);
    const size_t count = processes.by_pid.count;
    AUTO_FREE uint32_t *tops = alloc_zeroed(count, sizeof *tops);
    for (size_t i = 0; i < count; i++)
        tops[i] = processes.by_pid.items[i].row;
    order_sort(result, tops, count);

    uint32_t *grouped = alloc_zeroed(count + result->order.count, sizeof *grouped);
    uint32_t length = 0;
    for (size_t i = 0; i < count; i++) {
        struct process *process = process_of(&processes, result, tops[i]);
        if (process->count > 1)
            grouped[length++] = tops[i];
        process->next = length;
        length += process->count;
    }
    for_each (row, &result->order) {
        struct process *process = process_of(&processes, result, *row);
        result->rows.items[*row].depth = process->count > 1;
        grouped[process->next++] = *row;
    }
    free(result->order.items);
    result->order.items = grouped;
    result->order.count = result->order.capacity = length;
    hashmap_free(&processes.by_pid);
}

void headings_add(struct result *result)
{
    uint32_t all = add_heading(result, ALL_THREADS_ID, (struct thread_key){0});
    for_each (row, &result->order)
        add_to_heading(result, all, *row);
    activity_trace(result, find_top_heading, &all);
    if (result->query->processes)
        group_by_process(result);
    *vector_splice(&result->order, 0, 0, 1) = all;
}
