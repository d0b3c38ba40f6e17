#include "core/query/scan.h"

#include "core/resolve/data.h"
#include "core/resolve/waiting.h"

// How often a scan asks whether the query has been interrupted.
enum { ENTRIES_BETWEEN_ASKING = 1 << 14, BATCHES_BETWEEN_ASKING = 1 << 8 };

static bool uses_key(const struct scan *scan, enum key key)
{
    return keys_include(&scan->options.keys, key) || query_find_pin(scan->result->query, key);
}

void scan_begin(struct scan *scan, struct result *result, struct scan_options options)
{
    *scan = (struct scan){.sample = EMPTY_SAMPLE, .result = result, .options = options};
    scan->window = options.side == SIDE_NOW ? result->input->window : result->comparison.window;
    if (!options.events)
        scan->options.events = &result->events;
    scan->filtered = (filter_parts(result->query) & ~options.unfiltered) |
                     (options.search_stacks ? PART_STACK : 0U);
    if ((options.parts | keys_parts(&options.keys)) & PART_BRANCH) {
        scan->options.parts |= PART_CODE;
        scan->options.by_address = true;
        scan->filtered &= ~(unsigned)PART_STACK; // a branch has no callers
    }
    scan->totals_follow_filters = query_has_shares_of_zoom(result->query);
    scan->with_lines = uses_key(scan, KEY_SRCLINE);
    scan->options.by_address |=
        scan->with_lines || uses_key(scan, KEY_IP) || uses_key(scan, KEY_INSTRUCTION);
    scan->options.by_stack |= (scan->filtered & PART_STACK) != 0;
    scan->options.parts |= scan->filtered | keys_parts(&options.keys) |
                           (options.counts_unresolved ? PART_CODE : 0U) |
                           (options.by_comm ? PART_THREAD : 0U);
    if (scan->options.parts & PART_TYPE) {
        scan->options.parts |= PART_CODE | PART_DATUM;
        scan->options.by_address = true;
    }
    scan->counts_untyped = options.side == SIDE_NOW && keys_parts(&options.keys) & PART_TYPE;
    if (scan->filtered & PART_STACK)
        stack_filter_begin(&scan->stack_filter, result, options.search_stacks);
}

void scan_end(struct scan *scan)
{
    struct event_totals *totals = &scan->totals;
    for (size_t i = 0; i < EVENT_LIMIT; i++) {
        amount_add(&totals->all, totals->of_event[i]);
        if (totals->kept[i])
            amount_add(&totals->of_kept_events, totals->of_event[i]);
    }
    for_each (memo, &scan->codes)
        if (memo->code && scan->options.counts_unresolved)
            unresolved_count(&scan->result->unresolved, memo->code, memo->period);
    vector_free(&scan->threads);
    vector_free(&scan->data);
    vector_free(&scan->waits);
    vector_free(&scan->codes);
    vector_free(&scan->comm_nodes);
    vector_free(&scan->branch_entries);
    hashmap_free(&scan->instructions);
    vector_free(&scan->frame_codes);
    stack_filter_end(&scan->stack_filter);
}

// An entry's event in the terms of the query's window, or NO_EVENT if the scan leaves it out.
static inline uint16_t event_of(const struct scan *scan, const struct entry_key *key)
{
    if (key->access == NO_INDEX && scan->options.events->only_accesses)
        return NO_EVENT;
    uint16_t event = key->event;
    if (scan->options.side == SIDE_BEFORE && event < EVENT_LIMIT)
        event = scan->result->comparison.events[event];
    return event < EVENT_LIMIT && scan->options.events->has[event] ? event : NO_EVENT;
}

// Filters and keys the part of the current sample that has just been filled in.
static uint32_t judge(struct scan *scan, enum sample_part part)
{
    if (scan->filtered & part && !filter_passes(scan->result, part, &scan->sample))
        return NO_INDEX;
    return keys_part_tuple(scan->result, &scan->options.keys, part, &scan->sample);
}

static inline bool accept_part(struct scan *scan, uint32_t tuple)
{
    if (tuple != NO_INDEX)
        scan->tuple = tuples_join(&scan->result->tuples, scan->tuple, tuple);
    return tuple != NO_INDEX;
}

static const struct code *keep_instruction(struct scan *scan, uint32_t frame)
{
    struct code code = resolve_instruction(scan->result->resolver, &scan->cached->frames, frame);
    if (scan->with_lines) {
        code.srcline = code_srcline(scan->result->resolver, &code);
        code.flags |= CODE_LINE_SET;
    }
    return arena_copy(&scan->result->storage, &code, sizeof code);
}

static ALWAYS_INLINE struct code_memo *memo_of_frame(struct scan *scan, uint32_t frame)
{
    struct resolver *resolver = scan->result->resolver;
    struct frame_map *map = &scan->cached->frames;
    uint32_t index = frame == NO_INDEX ? NO_SYMBOL : resolve_frame(resolver, map, frame)->symbol;
    const bool by_address = scan->options.by_address && frame != NO_INDEX;
    if (by_address && !scan->frame_codes.items[frame]) {
        const struct frame_key *at = &map->interval->frames.items[frame].key;
        const struct instruction_key instruction = {at->address, map->addresses.items[frame],
                                                    at->flags};
        scan->frame_codes.items[frame] = hashmap_intern(&scan->instructions, &instruction) + 1;
    }
    index = by_address ? scan->frame_codes.items[frame] : index;
    vector_extend(&scan->codes, (size_t)index + 1);
    struct code_memo *memo = &scan->codes.items[index];
    if (!memo->code) {
        scan->sample.code = memo->code =
            by_address ? keep_instruction(scan, frame) : resolver->symbols.items[index].code;
        memo->tuple = judge(scan, PART_CODE);
    }
    return memo;
}

static bool take_code(struct scan *scan, const struct entry *entry)
{
    const struct interval *interval = scan->cached->frames.interval;
    if (!scan->is_flat)
        prefetch_stack(interval, entry, scan->entries_end);
    struct code_memo *memo =
        memo_of_frame(scan, scan->is_flat ? entry->key.stack : entry_frame(interval, &entry->key));
    memo->period += scan->sample.amount.period;
    scan->sample.code = memo->code;
    scan->code = memo;
    return accept_part(scan, memo->tuple);
}

static void take_branch(struct scan *scan, const struct entry *entry)
{
    const struct branch *row =
        &scan->cached->frames.interval->branches.items[entry - scan->branch_entries.items];
    scan->branch = (struct taken_branch){
        memo_of_frame(scan, row->key.to)->code,
        {row->taken, row->judged, row->mispredicted, row->timed, row->cycles}};
    scan->sample.branch = &scan->branch;
}

#define memo_at(memos, index)                       \
    ({                                              \
        const size_t at_ = (uint32_t)((index) + 1); \
        vector_extend(memos, at_ + 1);              \
        &(memos)->items[at_];                       \
    })

// Says whether the memo has yet to be filled in for this interval.
static bool claim(const struct scan *scan, struct part_memo *memo)
{
    if (memo->interval == scan->intervals_begun)
        return false;
    memo->interval = scan->intervals_begun;
    return true;
}

static uint32_t add_comm_root(struct scan *scan)
{
    const struct value comm = KEYS[KEY_COMM].read(scan->result, &scan->sample);
    const uint32_t symbol =
        resolve_comm(scan->result->resolver, comm.kind == VALUE_TEXT ? comm.text : NULL);
    return stack_table_intern(&scan->result->cache->call_tree, CALL_ROOT, symbol);
}

static inline const struct part_memo *memo_of_thread(struct scan *scan, uint32_t thread)
{
    struct part_memo *memo = memo_at(&scan->threads, thread);
    scan->sample.thread = &memo->thread;
    if (claim(scan, memo)) {
        memo->thread = scan->cached->frames.interval->threads.items[thread].key;
        if (scan->options.side == SIDE_BEFORE)
            comparison_translate(&scan->result->comparison, &memo->thread);
        memo->root = scan->options.by_comm ? add_comm_root(scan) : CALL_ROOT;
        memo->tuple = judge(scan, PART_THREAD);
    }
    return memo;
}

static bool take_datum(struct scan *scan, uint32_t access)
{
    struct part_memo *memo = memo_at(&scan->data, access);
    scan->sample.datum = scan->datum = &memo->datum;
    if (claim(scan, memo)) {
        memo->datum = resolve_datum(scan->result->resolver, scan->cached->frames.interval, access);
        memo->tuple = judge(scan, PART_DATUM);
    }
    return accept_part(scan, memo->tuple);
}

// Several instructions may share one access, so its datum takes each entry's type in turn.
static bool take_type(struct scan *scan)
{
    const bool is_exact = datum_is_exact(scan->datum);
    if (is_exact && !scan->code->access)
        scan->code->access = code_access(scan->sample.code);
    const struct typed_access *access = is_exact ? scan->code->access : NULL;
    scan->datum->typed = access ? datum_check_access(scan->datum, access) : NULL;
    if (scan->counts_untyped)
        untyped_count(&scan->result->untyped, &scan->sample, access);
    return true;
}

static bool take_waiting(struct scan *scan, uint32_t wait)
{
    struct part_memo *memo = memo_at(&scan->waits, wait);
    scan->sample.waiting = &memo->waiting;
    if (claim(scan, memo)) {
        memo->waiting = (scan->options.only_wait_causes ? resolve_wait_cause : resolve_waiting)(
            scan->result->resolver, &scan->cached->frames, wait);
        memo->tuple = judge(scan, PART_WAITING);
    }
    return accept_part(scan, memo->tuple);
}

// Puts the current interval's stacks in the call tree, unless their event or thread is left out.
// Only those that hang from CALL_ROOT are cached.
static void add_stacks(struct scan *scan)
{
    struct query_cache *cache = scan->result->cache;
    const struct interval *interval = scan->cached->frames.interval;
    query_cache_open_stacks(cache, scan->cached, scan->options.events->has_stacks);
    scan->comm_nodes.count = 0;
    vector_extend(&scan->comm_nodes, scan->options.by_comm ? interval->entries.count : 0);
    scan->nodes = scan->options.by_comm ? scan->comm_nodes.items : scan->cached->nodes.items;
    struct stack_request requests[HASHMAP_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < interval->entries.count; i++) {
        const struct entry_key *key = &interval->entries.items[i].key;
        if (scan->nodes[i] || event_of(scan, key) == NO_EVENT)
            continue;
        const struct part_memo *thread =
            scan->options.parts & PART_THREAD ? memo_of_thread(scan, key->thread) : NULL;
        if (thread && thread->tuple == NO_INDEX)
            continue;
        requests[count++] =
            (struct stack_request){key->stack, thread ? thread->root : CALL_ROOT, &scan->nodes[i]};
        if (count < HASHMAP_BATCH)
            continue;
        query_cache_add_stacks(cache, scan->cached, requests, count);
        count = 0;
        if (++scan->batches % BATCHES_BETWEEN_ASKING == 0 && is_interrupted(scan->result))
            return;
    }
    query_cache_add_stacks(cache, scan->cached, requests, count);
}

// As in perf, each time that a branch was taken weighs the same, whatever its sample's period.
static void list_branches(struct scan *scan, const struct interval *interval)
{
    scan->branch_entries.count = 0;
    for_each (branch, &interval->branches) {
        const struct branch_key *key = &branch->key;
        vector_push(&scan->branch_entries, (struct entry){{.thread = key->thread,
                                                           .stack = key->from,
                                                           .access = NO_INDEX,
                                                           .wait = NO_INDEX,
                                                           .event = key->event,
                                                           .cpu = key->cpu},
                                                          .samples = branch->taken,
                                                          .period = branch->taken});
    }
    const size_t count = scan->branch_entries.count;
    scan->is_flat = true;
    scan->next_entry = scan->branch_entries.items;
    scan->entries_end = count ? scan->next_entry + count : scan->next_entry;
}

static bool enter_next_interval(struct scan *scan)
{
    const struct scan_options *options = &scan->options;
    if (!options->events->count || scan->intervals_begun == scan->window->intervals.count ||
        is_interrupted(scan->result))
        return false;
    const struct interval *interval = scan->window->intervals.items[scan->intervals_begun++];
    struct cached_interval *cached = scan->cached = query_cache_find(scan->result->cache, interval);
    scan->frame_codes.count = 0;
    vector_extend(&scan->frame_codes, options->by_address ? interval->frames.count : 0);
    if (options->parts & PART_BRANCH) {
        list_branches(scan, interval);
        return true;
    }
    if (options->by_stack)
        add_stacks(scan);
    scan->is_flat = !options->by_stack && cached_interval_flatten(cached);
    const size_t count = scan->is_flat ? cached->flat.count : interval->entries.count;
    scan->next_entry = scan->is_flat ? cached->flat.items : interval->entries.items;
    scan->entries_end = count ? scan->next_entry + count : scan->next_entry;
    return !scan->result->input->interruption || !scan->result->input->interruption->came;
}

static bool take_stack(struct scan *scan, const struct entry *entry)
{
    const size_t index = (size_t)(entry - scan->cached->frames.interval->entries.items);
    scan->node = scan->nodes[index];
    if (scan->entries_end - entry > PREFETCH_DISTANCE)
        scan->node_ahead = scan->nodes[index + PREFETCH_DISTANCE];
    return !(scan->filtered & PART_STACK) || stack_filter_passes(&scan->stack_filter, scan->node);
}

// The parts come in the order in which keys_tuple joins them.
static bool take_parts(struct scan *scan, const struct entry *entry)
{
    const unsigned parts = scan->options.parts;
    scan->tuple = EMPTY_TUPLE;
    if (parts & PART_BRANCH)
        take_branch(scan, entry);
    return (!(parts & PART_CODE) || take_code(scan, entry)) &&
           (!(parts & PART_THREAD) ||
            accept_part(scan, memo_of_thread(scan, entry->key.thread)->tuple)) &&
           (!(parts & PART_DATUM) || take_datum(scan, entry->key.access)) &&
           (!(parts & PART_TYPE) || take_type(scan)) &&
           (!(parts & PART_WAITING) || take_waiting(scan, entry->key.wait)) &&
           (!(parts & PART_ENTRY) || accept_part(scan, judge(scan, PART_ENTRY))) &&
           (!scan->options.by_stack || take_stack(scan, entry));
}

static bool take_entry(struct scan *scan, const struct entry *entry)
{
    const uint16_t event = event_of(scan, &entry->key);
    if (event == NO_EVENT)
        return false;
    struct sample *sample = &scan->sample;
    sample->event = event;
    sample->cpu = entry->key.cpu;
    sample->amount = (struct amount){entry->samples, entry->period};
    sample->weight = entry->weight;
    sample->longest = entry->longest;
    amount_add(&scan->totals.unzoomed, sample->amount);
    const bool passes = take_parts(scan, entry);
    if (passes || !scan->totals_follow_filters) {
        amount_add(&scan->totals.of_event[event], sample->amount);
        scan->totals.weight += entry->weight;
    }
    scan->totals.kept[event] |= passes;
    return passes;
}

bool scan_next(struct scan *scan)
{
    do {
        while (scan->next_entry == scan->entries_end)
            if (!enter_next_interval(scan))
                return false;
        if (++scan->entries_taken % ENTRIES_BETWEEN_ASKING == 0 && is_interrupted(scan->result))
            return false;
    } while (!take_entry(scan, scan->next_entry++));
    return true;
}
