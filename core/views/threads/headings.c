// The rows that sum all threads, and those of each process.
#include "core/views/fields.h"
#include "core/views/threads/activity.h"

static const struct key_list PROCESS_KEYS = {{KEY_PID}}, NO_KEYS;

struct process_group {
    int32_t key;
    uint32_t row;         // its heading, or its only thread
    uint32_t count, next; // of its threads; where the next goes in the new order
};

struct process_groups {
    HASHMAP(struct process_group);
};

// It goes by the name of the process's main thread or, where that is not known, of this one.
static uint32_t add_heading(struct result *result, const struct key_list *keys,
                            struct thread_key thread)
{
    thread.tid = thread.pid;
    struct sample sample = EMPTY_SAMPLE;
    sample.thread = &thread;
    struct row *row = result_add_row(result, &sample);
    row->keys = keys;
    row->flags = ROW_HEADING;
    activity_of(result, row)->slot = ++((struct threads_state *)result->state)->slots_taken;
    return (uint32_t)(row - result->rows.items);
}

static void add_to_heading(struct result *result, uint32_t heading, uint32_t thread)
{
    struct row *row = &result->rows.items[heading];
    const struct row *member = &result->rows.items[thread];
    amount_add(&row->sample.amount, member->sample.amount);
    amount_add(&row->before, member->before);
    row->sample.weight += member->sample.weight;
    remote_share_add(result, row, member);
    struct activity *sum = activity_of(result, row);
    const struct activity *more = activity_of(result, member);
    sum->thread.flags |= more->thread.flags & (THREAD_TIMED | THREAD_WAITS_TIMED);
    sum->thread.running += more->thread.running;
    sum->thread.queued += more->thread.queued;
    sum->thread.quota += more->thread.quota;
    sum->thread.unknown += more->thread.unknown;
    for (size_t i = 0; more->ratios && i < RATIO_COUNT; i++) {
        activity_ratios(result, sum)[i].part += more->ratios[i].part;
        activity_ratios(result, sum)[i].whole += more->ratios[i].whole;
    }
}

static struct process_group *process_of(struct process_groups *processes,
                                        const struct result *result, uint32_t row)
{
    return hashmap_put(processes, &result->rows.items[row].sample.thread->pid);
}

// A process with one thread needs no heading.
static void sum_processes(struct result *result, struct process_groups *processes)
{
    for_each (row, &result->order) {
        struct process_group *process = process_of(processes, result, *row);
        if (process->count == 1) {
            const uint32_t first = process->row;
            process->row =
                add_heading(result, &PROCESS_KEYS, *result->rows.items[first].sample.thread);
            add_to_heading(result, process->row, first);
        }
        if (process->count++)
            add_to_heading(result, process->row, *row);
        else
            process->row = *row;
    }
}

// A heading's history includes threads that ended before the window began.
static uint32_t find_process(struct result *result, void *context, const struct thread_key *thread)
{
    struct process_groups *processes = context;
    const struct process_group *process = hashmap_find(processes, &thread->pid);
    return process && process->count > 1
               ? activity_of(result, &result->rows.items[process->row])->slot
               : 0;
}

static uint32_t find_all_threads(struct result *result, void *slot, const struct thread_key *thread)
{
    const bool is_filtered = result->query->pin_count || result->query->comms;
    return !is_filtered || thread_passes_filters(result, thread) ? *(const uint32_t *)slot : 0;
}

static void group_by_process(struct result *result)
{
    struct process_groups processes = {0};
    sum_processes(result, &processes);
    activity_trace(result, find_process, &processes);
    AUTO_FREE uint32_t *tops = alloc_zeroed(processes.count, sizeof *tops);
    for (size_t i = 0; i < processes.count; i++)
        tops[i] = processes.items[i].row;
    order_sort(result, tops, processes.count);

    uint32_t *grouped = alloc_zeroed(processes.count + result->order.count, sizeof *grouped);
    uint32_t length = 0;
    for (size_t i = 0; i < processes.count; i++) {
        struct process_group *process = process_of(&processes, result, tops[i]);
        if (process->count > 1)
            grouped[length++] = tops[i];
        process->next = length;
        length += process->count;
    }
    for_each (row, &result->order) {
        struct process_group *process = process_of(&processes, result, *row);
        result->rows.items[*row].depth = process->count > 1;
        grouped[process->next++] = *row;
    }
    free(result->order.items);
    result->order.items = grouped;
    result->order.count = result->order.capacity = length;
    hashmap_free(&processes);
}

void threads_add_headings(struct result *result)
{
    const uint32_t all = add_heading(result, &NO_KEYS, (struct thread_key){0});
    for_each (row, &result->order)
        add_to_heading(result, all, *row);
    activity_trace(result, find_all_threads, &activity_of(result, &result->rows.items[all])->slot);
    if (result->query->processes)
        group_by_process(result);
    *vector_splice(&result->order, 0, 0, 1) = all;
}
