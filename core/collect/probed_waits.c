#include "core/collect/probed_waits.h"

#include "core/collect/accesses.h"
#include "core/collect/stacks.h"
#include "core/collect/tasks.h"
#include "util/clock.h"

// The off-cpu sample and the switch record are written a moment apart.
#define SAME_SWITCH NS_PER_MS

enum wait_length wait_length_of(uint64_t time)
{
    enum wait_length length = LENGTH_SHORTEST;
    for (time >>= 14; time && length < LENGTH_LONGEST; time >>= 2)
        length++;
    return length;
}

uint8_t wait_decade_of(uint64_t time)
{
    uint8_t decade = 1;
    for (uint64_t bound = 10 * NS_PER_US; time >= bound && decade < WAIT_DECADES; bound *= 10)
        decade++;
    return decade;
}

// Probes seldom fall inside the waits under a millisecond, so all of those count as neighbours.
unsigned wait_length_distance(const struct pending_key *unseen, enum wait_length seen)
{
    const int own = unseen->length, other = (int)seen;
    if (own == LENGTH_UNTIMED || other == LENGTH_UNTIMED)
        return own == other                                ? 0
               : other && MIN(own, other) < LENGTH_LONGEST ? LENGTH_UNTIMED
                                                           : UNLIKE;
    const int steps = MAX(other, LENGTH_UNDER_1MS) - MAX(own, LENGTH_UNDER_1MS);
    const bool is_near = abs(steps) <= 1 || (steps > 0 && unseen->goes_on);
    return other && is_near ? (unsigned)abs(other - own) : UNLIKE;
}

void chain_set(struct chain *chain, const uint64_t *words, size_t length)
{
    chain->words.count = 0;
    for (size_t i = 0; i < length; i++)
        vector_push(&chain->words, words[i]);
}

void probed_waits_on_sample(struct collector *collector, struct task *task,
                            const struct record_sample *sample)
{
    chain_set(&task->off_cpu_chain, collector->chain,
              stacks_chain(collector, task->process, sample));
    task->off_cpu_chain_time = collector->now;
}

static bool has_current_chain(const struct task *task)
{
    return task->state != TASK_UNTRACKED &&
           task->off_cpu_chain_time + SAME_SWITCH >= task->entered_at;
}

uint32_t probed_waits_current_stack(struct collector *collector, struct task *task)
{
    const struct chain *chain = &task->off_cpu_chain;
    return stacks_add(collector, task->process, chain->words.items,
                      has_current_chain(task) ? chain->words.count : 0);
}

// Without switch records, stacks are sampled only for a moment before each round of probes. The
// last stack belongs to the probed wait if it is from that moment and has the address that /proc
// gave.
static bool was_just_sampled_at(const struct collector *collector, const struct task *task,
                                uint64_t pc)
{
    const uint64_t *words = task->off_cpu_chain.words.items;
    if (task->off_cpu_chain_time < collector->stacks_sampled_since)
        return false;
    for (size_t i = 1; i < task->off_cpu_chain.words.count; i++)
        if (words[i - 1] == (uint64_t)PERF_CONTEXT_USER)
            return words[i] == pc;
    return false;
}

static void free_content(struct probed_wait *wait)
{
    free(wait->text);
    vector_free(&wait->chain.words);
    vector_free(&wait->user_chain.words);
    vector_free(&wait->script.frames);
    probed_holder_release(wait->holder);
}

void outsider_release(struct process *process)
{
    if (!process || --process->task_count)
        return;
    maps_free(&process->maps);
    maps_free(&process->images);
    free(process);
}

void probed_holder_release(struct probed_holder *holder)
{
    if (!holder || --holder->references)
        return;
    free_content(&holder->doing);
    outsider_release(holder->outsider);
    free(holder);
}

// Keeps the latest probed wait among the earlier ones, in place of any of the same length.
static void remember_latest(struct task *task)
{
    struct probed_wait *latest = &task->probed, *kept = latest->earlier;
    if (latest->length == LENGTH_UNKNOWN) {
        free_content(latest);
        return;
    }
    while (kept && kept->length != latest->length)
        kept = kept->earlier;
    if (!kept) {
        kept = alloc_one(struct probed_wait);
        kept->earlier = latest->earlier;
        latest->earlier = kept;
    }
    struct probed_wait *const next = kept->earlier;
    free_content(kept);
    *kept = *latest;
    kept->earlier = next;
}

void probed_waits_add(const struct collector *collector, struct task *task, struct probed_wait wait)
{
    remember_latest(task);
    wait.earlier = task->probed.earlier;
    if (task->state == TASK_UNTRACKED ? was_just_sampled_at(collector, task, wait.pc)
                                      : has_current_chain(task))
        chain_set(&wait.chain, task->off_cpu_chain.words.items, task->off_cpu_chain.words.count);
    task->probed = wait;
}

static uint32_t add_name(struct collector *collector, const char *name)
{
    return name && *name ? interval_add_text(collector->open, name) : NO_INDEX;
}

static uint32_t add_chain(struct collector *collector, struct process *process,
                          const struct chain *chain)
{
    return process ? stacks_add(collector, process, chain->words.items, chain->words.count)
                   : NO_INDEX;
}

static uint32_t add_user_stack(struct collector *collector, struct process *process,
                               const struct probed_wait *seen)
{
    return seen->script.frames.count ? script_stack_add(collector->open, &seen->script)
                                     : add_chain(collector, process, &seen->user_chain);
}

static struct wait_key key_of_object(struct collector *collector, struct process *process,
                                     const struct probed_wait *seen)
{
    struct wait_key wait = plain_wait(seen->reason);
    wait.address = seen->address;
    wait.owner =
        seen->address && process ? accesses_owner(collector, process, seen->address) : NO_INDEX;
    wait.text = add_name(collector, seen->text);
    return wait;
}

struct wait_key probed_waits_key(struct collector *collector, struct process *process,
                                 const struct probed_wait *seen)
{
    struct wait_key wait = key_of_object(collector, process, seen);
    wait.flags = seen->flags | (seen->peer.tid ? WAIT_WAKER_IS_PEER : 0U);
    wait.stack = add_user_stack(collector, process, seen);
    wait.waker = seen->peer.tid;
    wait.waker_comm = add_name(collector, seen->peer.comm);
    const struct probed_holder *holder = seen->holder;
    if (!holder)
        return wait;
    struct process *holding = holder->outsider ?: tasks_find_process(collector, holder->pid);
    wait.holder = holder->name.tid;
    wait.holder_pid = holder->pid;
    wait.holder_comm = add_name(collector, holder->name.comm);
    wait.holder_stack = add_user_stack(collector, holding, &holder->doing);
    if (holder->doing.reason != WAIT_UNKNOWN) {
        struct wait_key own = key_of_object(collector, holding, &holder->doing);
        own.flags = holder->doing.flags & WAIT_ACCEPTS;
        wait.holder_wait = hashmap_intern(&collector->open->waits, &own);
    }
    return wait;
}

uint32_t probed_waits_stack(struct collector *collector, struct task *task,
                            const struct probed_wait *seen, bool has_stacks)
{
    if (seen->chain.words.count)
        return add_chain(collector, task->process, &seen->chain);
    if (has_stacks && seen->user_chain.words.count)
        return add_chain(collector, task->process, &seen->user_chain);
    const uint64_t chain[] = {(uint64_t)PERF_CONTEXT_USER, seen->pc, CHAIN_CUT};
    return seen->pc ? stacks_add(collector, task->process, chain, has_stacks ? 3 : 2) : NO_INDEX;
}

// Waits that have a stack are matched by that stack, and the others by their length.
const struct probed_wait *probed_waits_find_like(struct collector *collector, struct task *task,
                                                 const struct pending_key *unseen)
{
    const struct probed_wait *best = NULL;
    unsigned least = UNLIKE;
    for (const struct probed_wait *seen = &task->probed; seen && seen->time; seen = seen->earlier) {
        if (unseen->stack == NO_INDEX) {
            const unsigned distance = wait_length_distance(unseen, seen->length);
            best = distance < least ? seen : best;
            least = MIN(distance, least);
        } else if (unseen->stack == stacks_add(collector, task->process, seen->chain.words.items,
                                               seen->chain.words.count)) {
            return seen;
        }
    }
    return best;
}

void probed_waits_free(struct task *task)
{
    vector_free(&task->off_cpu_chain.words);
    free_content(&task->probed);
    for (struct probed_wait *next, *earlier = task->probed.earlier; earlier; earlier = next) {
        next = earlier->earlier;
        free_content(earlier);
        free(earlier);
    }
}

unsigned pending_distance(const struct pending_wait *seen, const struct pending_wait *unseen)
{
    if (unseen->key.stack != NO_INDEX)
        return unseen->key.stack == seen->key.stack ? 0 : UNLIKE;
    return wait_length_distance(&unseen->key, seen->key.length);
}
