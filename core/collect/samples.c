#include "core/collect/samples.h"

#include "core/collect/accesses.h"
#include "core/collect/branches.h"
#include "core/collect/probed_waits.h"
#include "core/collect/scheduler.h"
#include "core/collect/stacks.h"
#include "core/collect/tasks.h"
#include "core/model/merge.h"
#include "util/clock.h"

// A sample without these is plain: its thread, event, CPU and address alone decide its entry.
#define DETAIL_FIELDS                                                                           \
    (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | \
     PERF_SAMPLE_WEIGHT | PERF_SAMPLE_BRANCH_STACK)

#define FAULT_STACK_PAUSE (20 * NS_PER_MS) // on average

static uint16_t cpu_of(const struct record *record)
{
    return record->cpu < 0 ? NO_CPU : (uint16_t)record->cpu;
}

// All of a sample's entry but its stack.
static struct entry entry_of(struct collector *collector, struct task *task,
                             const struct record *record)
{
    return (struct entry){
        .key = {.thread = task->row,
                .stack = NO_INDEX,
                .access = accesses_add(collector, task, record),
                .wait = NO_INDEX,
                .event = record->event,
                .cpu = cpu_of(record)},
        .samples = 1,
        .period = record->sample.period,
        .weight = record->sample.weight,
    };
}

static uint32_t find_plain_entry(struct collector *collector, struct task *task,
                                 const struct record *record)
{
    struct entry_key key = entry_of(collector, task, record).key;
    const size_t length = stacks_chain(collector, task->process, &record->sample);
    key.stack = stacks_add(collector, task->process, collector->chain, length);
    return hashmap_intern(&collector->open->entries, &key);
}

// Most samples of a hot loop repeat a recent one, and then need no table.
static ALWAYS_INLINE void add_plain(struct collector *collector, struct task *task,
                                    const struct record *record)
{
    const uint64_t ip = record->sample.ip;
    const uint64_t versions =
        (uint64_t)collector->serial << 32 | (record->sample.in_kernel ? 0 : task->process->version);
    const uint64_t source =
        (uint64_t)task->row << 32 | (uint32_t)record->event << 16 | cpu_of(record);
    struct cached_entry *cached =
        &collector->entry_cache[(ip + task->row * 61ULL) % ENTRY_CACHE_SIZE];
    if (cached->ip != ip || cached->versions != versions || cached->source != source)
        *cached =
            (struct cached_entry){ip, versions, source, find_plain_entry(collector, task, record)};
    struct entry *entry = &collector->open->entries.items[cached->entry];
    entry->samples++;
    entry->period += record->sample.period;
}

// A sample takes three look-ups, of its frame, node and entry, that depend on one another and miss
// the CPU's cache. Doing each for many samples at once lets the misses overlap.
static void flush_batch(struct interval *open, struct waiting_sample *samples, size_t count)
{
    struct frame_key frames[HASHMAP_BATCH];
    struct node_key nodes[HASHMAP_BATCH];
    struct entry_key entries[HASHMAP_BATCH];
    for (size_t i = 0; i < count; i++)
        frames[i] = samples[i].innermost;
    hashmap_fetch(&open->frames, frames, count);
    for (size_t i = 0; i < count; i++)
        nodes[i] = (struct node_key){samples[i].callers, hashmap_intern(&open->frames, &frames[i])};
    hashmap_fetch(&open->nodes, nodes, count);
    for (size_t i = 0; i < count; i++) {
        samples[i].entry.key.stack =
            stack_table_intern(&open->nodes, nodes[i].parent, nodes[i].frame);
        entries[i] = samples[i].entry.key;
    }
    hashmap_fetch(&open->entries, entries, count);
    for (size_t i = 0; i < count; i++)
        interval_put_entry(open, &samples[i].entry);
}

void samples_flush(struct collector *collector)
{
    for (size_t first = 0; first < collector->backlog_count; first += HASHMAP_BATCH)
        flush_batch(collector->open, collector->backlog + first,
                    MIN(collector->backlog_count - first, HASHMAP_BATCH));
    collector->backlog_count = 0;
}

static void submit(struct collector *collector, const struct waiting_sample *sample, bool has_stack)
{
    if (!has_stack) {
        interval_put_entry(collector->open, &sample->entry);
        return;
    }
    collector->backlog[collector->backlog_count++] = *sample;
    if (collector->backlog_count == BACKLOG_SIZE)
        samples_flush(collector);
}

// New pages are mostly touched by memset or malloc, whose callers are what the user wants.
static void add_fault_stack(struct collector *collector, struct process *process,
                            const struct record_sample *sample)
{
    if (!process->is_growing || collector->now < collector->next_fault_stack)
        return;
    // Uneven steps, so as not to keep time with the program's own rhythm.
    collector->next_fault_stack =
        collector->now + hash_mix(collector->now, 0) % (2 * FAULT_STACK_PAUSE);
    const size_t length = stacks_chain(collector, process, sample);
    const uint32_t stack = stacks_add(collector, process, collector->chain, length);
    if (stack != NO_INDEX)
        interval_put_fault_stack(collector->open, &(struct fault_stack){{process->pid, stack}, 1});
}

// The sample of a :S group's leader also says what each member has counted since the last one.
static void add_detailed(struct collector *collector, struct task *task,
                         const struct record *record)
{
    const struct event_info *info = &collector->events->items[record->event];
    const struct record_sample *shown = &record->sample;
    struct record_sample without_stack;
    if (info->kind == EVENT_FAULT && !collector->recorded_kernel) {
        add_fault_stack(collector, task->process, shown);
        without_stack = *shown;
        without_stack.fields &= info->has_stacks ? UINT64_MAX : ~(uint64_t)PERF_SAMPLE_STACK_USER;
        shown = &without_stack;
    }
    struct waiting_sample sample = {0};
    size_t length = stacks_chain(collector, task->process, shown);
    if (shown->branches_are_calls)
        length = branches_join_calls(collector, length, info, shown);
    if (length)
        sample.callers = stacks_add_callers(collector, task->process, collector->chain, length,
                                            &sample.innermost);
    struct entry leader = entry_of(collector, task, record);
    if (!shown->branches_are_calls)
        branches_add(collector, task->process, &leader.key, shown);
    for (size_t i = 0; i < record->sample.member_count; i++) {
        const struct record_member *member = &record->sample.members[i];
        if (member->event == record->event) {
            leader.period = member->value.count;
        } else if (member->value.count) {
            sample.entry = (struct entry){leader.key, .samples = 1, .period = member->value.count};
            sample.entry.key.event = member->event;
            sample.entry.key.access = NO_INDEX;
            submit(collector, &sample, length);
        }
    }
    sample.entry = leader;
    submit(collector, &sample, length);
}

static void remember_sample(struct task *task, uint64_t time, uint64_t ip, bool in_kernel)
{
    task->sampled_at = time;
    task->recent_ips[task->samples_taken++ % RECENT_SAMPLES] = in_kernel ? 0 : ip;
}

// Does what some samples of one task and event have in common, and gives the task.
static struct task *count_samples(struct collector *collector, struct thread_id id, uint16_t event,
                                  uint64_t count)
{
    struct task *task = tasks_get(collector, id.pid, id.tid);
    scheduler_saw_running(collector, task);
    task->process->last_sampled = task->tid;
    collector->open->summary.samples += count;
    collector_reading(collector, event)->samples += count;
    return task;
}

void samples_add(struct collector *collector, const struct record *record)
{
    struct task *task =
        count_samples(collector, (struct thread_id){record->pid, record->tid}, record->event, 1);
    tasks_follow_jit(collector, task->process, record->time);
    if (event_properties(collector->events->items[record->event].kind).is_waiting) {
        probed_waits_on_sample(collector, task, &record->sample);
        return;
    }
    remember_sample(task, collector->now, record->sample.ip, record->sample.in_kernel);
    tasks_row(collector, task);
    if (record->sample.fields & DETAIL_FIELDS || record->sample.member_count)
        add_detailed(collector, task, record);
    else
        add_plain(collector, task, record);
}

// It does not advance the collector's time, since other CPUs' earlier switches are still to come.
void collector_take_run(void *context, const struct sample_run *run)
{
    struct collector *collector = context;
    const struct plain_sample *sample = run->items, *end = sample + run->count;
    while (sample < end && sample->time < collector->origin)
        sample++;
    if (sample == end || !collector->started)
        return;
    struct task *task = count_samples(collector, (struct thread_id){sample->pid, sample->tid},
                                      run->event, (uint64_t)(end - sample));
    tasks_row(collector, task);
    for (const struct plain_sample *last = end - MIN(end - sample, RECENT_SAMPLES); last < end;
         last++)
        remember_sample(task, last->time, last->ip, record_is_in_kernel(&last->header, last->ip));
    struct record record = {
        .event = run->event, .cpu = run->cpu, .sample.fields = PLAIN_SAMPLE_TYPE};
    for (; sample < end; sample++) {
        record.sample.ip = sample->ip;
        record.sample.in_kernel = record_is_in_kernel(&sample->header, sample->ip);
        record.sample.period = sample->period;
        tasks_follow_jit(collector, task->process, sample->time);
        add_plain(collector, task, &record);
    }
}
