#include "core/query/cache.h"

#include "core/query/baseline.h"
#include "util/clock.h"

// A cache is replaced once it holds this much more than it did at first, or has grown this old: it
// must not keep ended programs' modules for ever.
enum { GROWTH_LIMIT = 2, SPARE_SIZE = 1 << 15, LIFE_SECONDS = 60 };

static struct query_cache *create_cache(void)
{
    struct query_cache *cache = alloc_one(struct query_cache);
    cache->references = 1;
    cache->created_at = clock_now();
    return cache;
}

static void forget_stacks(struct cached_interval *cached)
{
    vector_free(&cached->symbols);
    vector_free(&cached->nodes);
}

static void forget_interval(struct cached_interval *cached)
{
    forget_stacks(cached);
    frame_map_free(&cached->frames);
    hashmap_free(&cached->flat);
}

static void forget_call_tree(struct query_cache *cache)
{
    for_each (cached, &cache->intervals)
        forget_stacks(cached);
    hashmap_free(&cache->call_tree);
    vector_free(&cache->links);
    vector_free(&cache->recurses);
}

void query_cache_release(struct query_cache *cache)
{
    if (!cache || --cache->references)
        return;
    forget_call_tree(cache);
    for_each (cached, &cache->intervals)
        forget_interval(cached);
    hashmap_free(&cache->intervals);
    resolver_free(&cache->resolver);
    free(cache);
}

static bool is_due_for_renewal(struct query_cache *cache)
{
    const size_t size = resolver_size(&cache->resolver);
    if (!cache->first_size)
        cache->first_size = size;
    return size > GROWTH_LIMIT * cache->first_size + SPARE_SIZE ||
           clock_now() - cache->created_at > LIFE_SECONDS * NS_PER_SECOND;
}

void query_cache_renew(struct query_cache **cache)
{
    if (*cache && !is_due_for_renewal(*cache))
        return;
    query_cache_release(*cache);
    *cache = create_cache();
}

// Gives how many nodes and entries the window has.
static size_t mark_window(const struct query_cache *cache, const struct window *window,
                          bool *wanted)
{
    size_t size = 0;
    for (size_t i = 0; window && i < window->intervals.count; i++) {
        const struct interval *interval = window->intervals.items[i];
        const struct cached_interval *cached = hashmap_find(&cache->intervals, &interval->serial);
        if (cached)
            wanted[cached - cache->intervals.items] = true;
        size += interval->nodes.count + interval->entries.count;
    }
    return size;
}

struct query_cache *query_cache_begin(const struct query_input *input)
{
    struct query_cache *cache = input->cache ? input->cache : create_cache();
    cache->references += input->cache != NULL;
    resolver_begin_round(&cache->resolver);
    AUTO_FREE bool *wanted = alloc_zeroed(cache->intervals.count, sizeof *wanted);
    const size_t size = mark_window(cache, input->window, wanted) +
                        mark_window(cache, comparison_window(input), wanted);
    for (size_t i = cache->intervals.count; i--;) {
        const uint64_t serial = cache->intervals.items[i].key;
        if (wanted[i])
            continue;
        forget_interval(&cache->intervals.items[i]);
        hashmap_remove(&cache->intervals, &serial);
    }
    // A query goes through the whole tree, so it must not be mostly other windows' stacks.
    if (cache->call_tree.count > 2 * cache->expansion * size)
        forget_call_tree(cache);
    cache->built_for = cache->call_tree.count ? 0 : MAX(size, 1);
    return cache;
}

void query_cache_end(struct query_cache *cache, const struct query_input *input)
{
    vector_free(&cache->mapped);
    vector_free(&cache->callers);
    if (cache->built_for)
        cache->expansion = cache->call_tree.count / cache->built_for + 1;
    // The tree of one small interval is of no use to the next.
    if (!input->cache || (input->window->intervals.count == 1 && !window_is_large(input->window)))
        forget_call_tree(cache);
}

struct cached_interval *query_cache_find(struct query_cache *cache, const struct interval *interval)
{
    struct cached_interval *cached = hashmap_put(&cache->intervals, &interval->serial);
    frame_map_cover(&cached->frames, &cache->resolver, interval);
    return cached;
}

void query_cache_read_ahead(struct query_cache *cache, const struct interval *interval)
{
    resolver_begin_round(&cache->resolver);
    resolve_inlining_ahead(&cache->resolver, &query_cache_find(cache, interval)->frames);
}

bool query_cache_is_loading(const struct query_cache *cache)
{
    return resolver_awaits_inlining(&cache->resolver);
}

static uint32_t symbol_of(struct query_cache *cache, struct cached_interval *cached, uint32_t frame)
{
    return cache->with_inlined ? resolve_inlining(&cache->resolver, &cached->frames, frame)
                               : resolve_frame(&cache->resolver, &cached->frames, frame)->symbol;
}

void query_cache_open_stacks(struct query_cache *cache, struct cached_interval *cached,
                             bool with_inlined)
{
    cache->with_inlined = with_inlined;
    cache->mapped.count = 0;
    stack_table_intern(&cache->call_tree, NO_INDEX, NO_SYMBOL); // CALL_ROOT
    for (uint32_t frame = 0; frame < cached->symbols.count; frame++)
        if (cached->symbols.items[frame] &&
            cached->symbols.items[frame] != symbol_of(cache, cached, frame))
            forget_stacks(cached);
    vector_extend(&cached->symbols, cached->frames.interval->frames.count);
    vector_extend(&cached->nodes, cached->frames.interval->entries.count);
}

// An inlined symbol comes below those that it is inlined in.
static uint32_t add_inlined(struct query_cache *cache, uint32_t parent, uint32_t symbol)
{
    const struct symbol_key *key = &cache->resolver.symbols.items[symbol].key;
    if (key->flags & CODE_INLINED)
        parent = add_inlined(cache, parent, key->holder);
    return stack_table_intern(&cache->call_tree, parent, symbol);
}

// A stack on its way into the call tree.
struct stack_descent {
    const struct stack_request *request;
    uint32_t node;      // that it has reached
    uint32_t next, end; // its frames that are left, in `callers`, from the last down to `end`
};

// Goes out to the first caller that is in the tree already.
static struct stack_descent begin_descent(struct query_cache *cache, struct cached_interval *cached,
                                          const struct stack_request *request)
{
    const struct node *nodes = cached->frames.interval->nodes.items;
    const struct mapped_node *mapped = cache->mapped.items;
    const uint32_t end = (uint32_t)cache->callers.count;
    uint32_t at = request->stack;
    for (; at != NO_INDEX && (!mapped[at].node || mapped[at].root != request->root);
         at = nodes[at].key.parent) {
        uint32_t *symbol = &cached->symbols.items[nodes[at].key.frame];
        if (!*symbol)
            *symbol = symbol_of(cache, cached, nodes[at].key.frame);
        vector_push(&cache->callers, (struct pending_frame){at, *symbol});
    }
    uint32_t node = at == NO_INDEX ? request->root : mapped[at].node;
    if (request->stack == NO_INDEX)
        node = stack_table_intern(&cache->call_tree, node, NO_SYMBOL);
    return (struct stack_descent){request, node, (uint32_t)cache->callers.count, end};
}

// Whether the next step would look in the tree's hash index, and not just beside its node.
static bool needs_index(const struct query_cache *cache, const struct stack_descent *descent)
{
    const struct node *beside = &cache->call_tree.items[descent->node + 1];
    return descent->node + 1 < cache->call_tree.count &&
           (beside->key.parent != descent->node ||
            beside->key.frame != cache->callers.items[descent->next - 1].symbol);
}

// Takes one step, and any after it that need no index.
static void descend(struct query_cache *cache, struct stack_descent *descent)
{
    while (descent->next > descent->end) {
        const struct pending_frame frame = cache->callers.items[--descent->next];
        descent->node = cache->resolver.symbols.items[frame.symbol].key.flags & CODE_INLINED
                            ? add_inlined(cache, descent->node, frame.symbol)
                            : stack_table_intern(&cache->call_tree, descent->node, frame.symbol);
        cache->mapped.items[frame.node] =
            (struct mapped_node){descent->node, descent->request->root};
        if (descent->next > descent->end && needs_index(cache, descent))
            return;
    }
}

// The stacks take turns, so that their waits for memory overlap.
void query_cache_add_stacks(struct query_cache *cache, struct cached_interval *cached,
                            const struct stack_request *requests, size_t count)
{
    struct stack_descent descents[HASHMAP_BATCH];
    struct node_key keys[HASHMAP_BATCH];
    vector_extend(&cache->mapped, count ? cached->frames.interval->nodes.count : 0);
    cache->callers.count = 0;
    // A stack's own nodes mostly follow those of the stack before, and the first hangs anywhere.
    const struct stack_table *stacks = &cached->frames.interval->nodes;
    for (size_t i = 0; i < count; i++) {
        const size_t next = (size_t)requests[i].stack + 1;
        if (requests[i].stack != NO_INDEX && next < stacks->count &&
            stacks->items[next].key.parent != NO_INDEX)
            __builtin_prefetch(&cache->mapped.items[stacks->items[next].key.parent]);
    }
    for (size_t i = 0; i < count; i++)
        descents[i] = begin_descent(cache, cached, &requests[i]);
    while (count) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            const struct stack_descent descent = descents[i];
            *descent.request->node = descent.node;
            if (descent.next == descent.end)
                continue;
            __builtin_prefetch(&cache->call_tree.items[descent.node + 1]);
            keys[left] =
                (struct node_key){descent.node, cache->callers.items[descent.next - 1].symbol};
            descents[left++] = descent;
        }
        count = left;
        hashmap_fetch(&cache->call_tree, keys, count);
        for (size_t i = 0; i < count; i++)
            descend(cache, &descents[i]);
    }
}

void query_cache_link(struct query_cache *cache)
{
    const size_t first = MAX(cache->links.count, CALL_ROOT + 1);
    vector_extend(&cache->links, MAX(cache->call_tree.count, CALL_ROOT + 1));
    for (size_t i = first; i < cache->call_tree.count; i++) {
        struct call_links *parent = &cache->links.items[cache->call_tree.items[i].key.parent];
        cache->links.items[i].next_sibling = parent->first_child;
        parent->first_child = (uint32_t)i;
    }
}

bool query_cache_find_recursion(struct query_cache *cache, struct interruption *interruption)
{
    enum { NODES_BETWEEN_ASKING = 1 << 15 };
    if (cache->recurses.count == cache->call_tree.count)
        return true;
    query_cache_link(cache);
    vector_extend(&cache->recurses, cache->call_tree.count);
    const struct node *nodes = cache->call_tree.items;
    const struct call_links *links = cache->links.items;
    const struct resolved_symbol *symbols = cache->resolver.symbols.items;
    AUTO_FREE uint32_t *open_calls =
        alloc_zeroed(cache->resolver.functions.count, sizeof *open_calls);
    for (uint32_t at = links[CALL_ROOT].first_child, visited = 1; at; visited++) {
        if (visited % NODES_BETWEEN_ASKING == 0 && interruption_has_come(interruption)) {
            cache->recurses.count = 0;
            return false;
        }
        cache->recurses.items[at] = open_calls[symbols[nodes[at].key.frame].function]++;
        __builtin_prefetch(&nodes[links[at].next_sibling]);
        __builtin_prefetch(&links[links[at].next_sibling]);
        uint32_t next = links[at].first_child;
        for (; !next && at; at = nodes[at].key.parent) {
            open_calls[symbols[nodes[at].key.frame].function]--;
            next = links[at].next_sibling;
        }
        at = next;
    }
    return true;
}

bool cached_interval_flatten(struct cached_interval *cached)
{
    enum { LEAST_SAVING = 8 };
    const struct interval *interval = cached->frames.interval;
    const size_t parts =
        interval->frames.count + interval->accesses.count + interval->threads.count;
    if (interval->nodes.count <= 2 * interval->frames.count ||
        interval->entries.count <= LEAST_SAVING * parts)
        return false;
    if (cached->flat.count && cached->flat_merges == interval->merges)
        return true;
    cached->flat_merges = interval->merges;
    hashmap_clear(&cached->flat);
    uint32_t guesses[256] = {0}; // most entries add to one of a few sums
    for_each (entry, &interval->entries) {
        prefetch_stack(interval, entry, interval->entries.items + interval->entries.count);
        struct entry_key key = entry->key;
        key.stack = entry_frame(interval, &key);
        uint32_t *guess = &guesses[(key.stack * 8 + key.thread * 61 + key.cpu) % COUNT_OF(guesses)];
        struct entry *sum = hashmap_find_guessing(&cached->flat, &key, guess);
        sum = sum ? sum : hashmap_put(&cached->flat, &key);
        sum->samples += entry->samples;
        sum->period += entry->period;
        sum->weight += entry->weight;
        sum->longest = MAX(sum->longest, entry->longest);
    }
    hashmap_compact(&cached->flat);
    return true;
}
