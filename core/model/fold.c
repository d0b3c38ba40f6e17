// A fold rebuilds an interval. What is in its hot set is copied, and the rest loses detail, so that
// many rows become one.
#include "core/model/hot_set.h"
#include "core/model/latest_processes.h"
#include "core/model/remap.h"

struct fold {
    struct remap remap;
    struct hot_set hot;
    bool keeps_nothing; // not even data sources and weights
};

static uint32_t fold_thread(struct fold *fold, size_t index)
{
    struct thread thread = fold->remap.from->threads.items[index];
    if (!hot_set_has(&fold->hot, HOT_THREADS, fold->hot.thread_ids[index])) {
        thread.key = (struct thread_key){.pid = THREAD_OTHER_ID, .tid = THREAD_OTHER_ID};
        thread.flags =
            THREAD_OTHER | (thread.flags & (THREAD_TIMED | THREAD_WAITS_TIMED | THREAD_ESTIMATED));
    } else if (fold->hot.is_renamed[index] && !hot_set_has(&fold->hot, HOT_NAMES, index)) {
        strncpy(thread.key.comm, OTHER_NAME, sizeof thread.key.comm);
    }
    return interval_put_thread(fold->remap.into, &thread);
}

// A process keeps its latest title, for as long as one of its threads is kept.
static void fold_processes(struct remap *remap)
{
    struct latest_processes latest = {0};
    latest_processes_add(&latest, remap->from);
    for_each (thread, &remap->into->threads) {
        const struct latest_process *process = hashmap_find(&latest, &thread->key.pid);
        if (process)
            remap_processes(remap, (uint32_t)(process->info - remap->from->processes.items));
    }
    hashmap_free(&latest);
}

static uint32_t add_other(struct interval *interval, uint32_t parent, uint32_t flags)
{
    const struct frame_key other = {.image = NO_INDEX, .flags = FRAME_OTHER | flags};
    return interval_add_node(interval, parent, other);
}

// A cold stack keeps its two ends, with "(other)" between them: the leaf for its function's own
// share, and the hot outer callers for their totals.
static uint32_t fold_stack(struct fold *fold, uint32_t node)
{
    struct remap *remap = &fold->remap;
    if (node == NO_INDEX || hot_set_has(&fold->hot, HOT_STACKS, node))
        return remap_nodes(remap, node);
    const struct node_key leaf = remap->from->nodes.items[node].key;
    const uint32_t flags = remap->from->frames.items[leaf.frame].key.flags;
    uint32_t parent = remap_nodes(remap, hot_set_caller(&fold->hot, node));
    if (flags & FRAME_OTHER || !hot_set_has(&fold->hot, HOT_LEAVES, leaf.frame))
        return add_other(remap->into, parent, flags & FRAME_KERNEL);
    // Even where no frame is missing, since telling that apart would double the leaf's entries.
    if (leaf.parent != NO_INDEX)
        parent = add_other(remap->into, parent, 0);
    return stack_table_intern(&remap->into->nodes, parent, remap_frames(remap, leaf.frame));
}

// To the nearest number with four significant bits, which is within 6%.
static uint32_t round_weight(uint32_t weight)
{
    if (weight < 16)
        return weight;
    const uint64_t step = UINT64_C(1) << (28 - __builtin_clz(weight));
    return (uint32_t)MIN((weight + step / 2) & ~(step - 1), UINT32_MAX);
}

static uint32_t fold_access(struct fold *fold, uint32_t index, bool detailed)
{
    struct access_key access = fold->remap.from->accesses.items[index].key;
    const bool kept = hot_set_has(&fold->hot, HOT_LINES, fold->hot.access_lines[index]);
    if (!kept && access.flags & ACCESS_HAS_ADDRESS) {
        // A plain mapping such as the heap still names its share; a variable needs the address.
        access.region = access.owner == NO_INDEX ? access.region : NO_INDEX;
        access.owner = NO_INDEX;
        access_fold_address(&access);
    }
    if (!kept || !detailed)
        access.weight = round_weight(access.weight);
    if (fold->keeps_nothing)
        access = (struct access_key){.owner = NO_INDEX, .region = NO_INDEX, .flags = ACCESS_OTHER};
    access = remap_access_key(&fold->remap, access);
    return hashmap_intern(&fold->remap.into->accesses, &access);
}

// A cold wait keeps only its reason and its length.
static uint32_t fold_wait(struct fold *fold, uint32_t index)
{
    const struct wait_key old = fold->remap.from->waits.items[index].key;
    if (hot_set_has(&fold->hot, HOT_WAITS, index))
        return remap_waits(&fold->remap, index);
    struct wait_key wait = plain_wait(old.reason);
    wait.sampled = old.sampled;
    wait.flags = old.flags & (WAIT_ON_LOCK | WAIT_FOR_EVENT | WAIT_POLLS_NOTHING);
    wait.decade = old.decade;
    if (old.address || old.text != NO_INDEX)
        wait.text = interval_add_text(fold->remap.into, OTHER_NAME);
    return hashmap_intern(&fold->remap.into->waits, &wait);
}

// A key field that is not named here is kept as it is.
static void fold_entry(struct fold *fold, size_t index)
{
    const bool detailed = hot_set_has(&fold->hot, HOT_ENTRIES, index);
    const struct entry_key old = fold->remap.from->entries.items[index].key;
    struct entry_key key = old;
    key.stack = key.access = key.wait = NO_INDEX;
    key = remap_entry_key(&fold->remap, key);
    key.stack = fold_stack(fold, old.stack);
    key.cpu = detailed ? old.cpu : NO_CPU;
    if (old.access != NO_INDEX)
        key.access = fold_access(fold, old.access, detailed);
    if (old.wait != NO_INDEX)
        key.wait = fold_wait(fold, old.wait);
    remap_put_entry(&fold->remap, index, key);
}

// A cold branch keeps only whether it was in the kernel.
static void fold_branch(struct fold *fold, size_t index)
{
    struct remap *remap = &fold->remap;
    const struct branch_key old = remap->from->branches.items[index].key;
    const bool kept = hot_set_has(&fold->hot, HOT_BRANCH_ENDS, fold->hot.branch_ends[index]);
    struct branch_key key = old;
    if (!kept)
        key.from = key.to = NO_INDEX;
    key = remap_branch_key(remap, key);
    if (!kept) {
        const uint32_t flags =
            old.from == NO_INDEX ? 0 : remap->from->frames.items[old.from].key.flags;
        const struct frame_key other = {0, NO_INDEX, FRAME_OTHER | (flags & FRAME_KERNEL)};
        key.from = key.to = hashmap_intern(&remap->into->frames, &other);
    }
    if (!kept || !hot_set_has(&fold->hot, HOT_BRANCHES, index))
        key.cpu = NO_CPU;
    remap_put_branch(remap, index, key);
}

// Shrinks the hot set's quota to `share` of what it was, folds with that, and gives it.
static size_t fold_once(struct interval *interval, size_t quota, double share, bool sealed)
{
    struct fold fold;
    hot_set_begin(&fold.hot, interval);
    const size_t full_quota = hot_set_full_quota(&fold.hot);
    quota = (size_t)((double)MIN(quota, full_quota) * share);
    hot_set_cut(&fold.hot, quota);
    fold.keeps_nothing = quota == 0;

    struct interval *folded = interval_create();
    summary_merge(&folded->summary, &interval->summary);
    notes_add(&folded->summary.notes, "the lightest detail is folded away, some into " OTHER_NAME
                                      " rows; a larger --history keeps more");
    folded->provisional = interval->provisional;
#define RESERVE(table, ...) \
    hashmap_reserve(&folded->table, (size_t)(MIN(1.25 * share, 1) * (double)interval->table.count));
    if (sealed) { // or the room would count against the limit
        INTERVAL_TABLES(RESERVE)
    }
    fold.remap = remap_begin(folded, interval);
    for (size_t i = 0; i < interval->threads.count; i++)
        fold.remap.threads[i] = fold_thread(&fold, i) + 1;
    for (size_t i = 0; i < interval->entries.count; i++)
        fold_entry(&fold, i);
    for (size_t i = 0; i < interval->branches.count; i++)
        fold_branch(&fold, i);
    fold_processes(&fold.remap);
    for (uint32_t i = 0; i < interval->topdowns.count; i++)
        remap_topdowns(&fold.remap, i);
    remap_end(&fold.remap);
    hot_set_end(&fold.hot);

    const struct interval unfolded = *interval;
    *interval = *folded;
    *folded = unfolded;
    interval_free(folded);
    return quota;
}

void interval_fold(struct interval *interval, size_t limit)
{
    const bool sealed = !interval->entries.raw.slots && !interval->threads.raw.slots;
    // Titles that have been replaced go first, at no cost to anything else.
    if (interval_bytes(interval) > limit &&
        interval->processes.count > 2 * interval->threads.count) {
        fold_once(interval, SIZE_MAX, 1, false);
        if (sealed)
            interval_seal(interval);
    }
    for (size_t quota = SIZE_MAX; quota && interval_bytes(interval) > limit;) {
        // Aiming low makes a second round, which costs as much as the first, less likely.
        quota = fold_once(interval, quota, 0.8 * (double)limit / (double)interval_bytes(interval),
                          sealed);
        if (sealed)
            interval_seal(interval);
    }
}
