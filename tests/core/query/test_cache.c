// What the query cache keeps, and that it changes no table. test_reference.c checks the figures.
#include "core/model/merge.h"
#include "core/query/cache.h"
#include "core/symbols/saved_names.h"
#include "tests/support/names.h"
#include "tests/support/sketch.h"

#include <unistd.h>

static const char *const COLUMNS[] = {
    [THREADS_VIEW_NUMBER] = "tid samples period symbol",
    [FUNCTIONS_VIEW_NUMBER] = "dso symbol samples period total_pct",
    [ADDRESSES_VIEW_NUMBER] = "tid ip offset period",
    [CALLERS_VIEW_NUMBER] = "symbol inlined period total_period",
    [FLAME_VIEW_NUMBER] = "symbol inlined period total_period",
    [WAITS_VIEW_NUMBER] = "tid reason symbol seconds",
};

// Many stacks, which end in few places.
static struct interval *branching_interval(uint64_t *seed, int entries)
{
    static const char *const calls[] = {";left", ";right", ";parse>peek", ";peek", ";k:schedule"};
    struct interval *interval = sketch_interval(0, 1);
    while (entries--) {
        char stack[160] = "main";
        for (int depth = 0; depth < 6; depth++)
            strncat(stack, calls[random_next(seed) % (depth < 5 ? 4 : 5)], 16);
        sketch_add(interval, .stack = stack, .tid = 101 + (int32_t)(random_next(seed) % 3),
                   .event = random_next(seed) % 4 ? CYCLES : OFF_CPU,
                   .cpu = (uint16_t)(random_next(seed) % 2), .reason = WAIT_SLEEP,
                   .period = 1 + random_next(seed) % 100000);
    }
    return interval;
}

static const char *rows_of(size_t view, struct query_input input)
{
    struct table *table = query_run(&(struct query){.view = VIEWS[view]}, &input);
    const char *text = table_text(table, COLUMNS[view]);
    table_free(table);
    ck_assert_msg(*text, "%s is empty", view_name(VIEWS[view]));
    return text;
}

TEST(cached_names_give_way_to_new_ones_and_a_table_outlasts_its_cache)
{
    const char *map_path = format("/tmp/perf-%d.map", getpid());
    const struct record_mmap map = {.length = 0x9000, .path = "//anon", .executable = true};
    struct interval *interval = sketch_interval(0, 1);
    sketch_add(interval, .stack = "main");
    const struct frame_key frame = {
        0x1004, interval_add_image(interval, module_for(&map, getpid(), false), 0), 0};
    interval->entries.items[0].key.stack = interval_add_node(interval, NO_INDEX, frame);
    struct window window;
    window_of_interval(interval, &window);
    struct query_input input = {.window = &window};
    query_cache_renew(&input.cache);

    static const char *const names[] = {"-", "first", "second"};
    struct table *tables[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (i)
            succeed("echo '1000 10 %s' >>%s; sleep 0.01", names[i], map_path);
        tables[i] = query_run(&(struct query){.view = &FUNCTIONS_VIEW}, &input);
    }
    unlink(map_path);
    query_cache_release(input.cache);
    window_free(&window);
    interval_free(interval);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ck_assert_str_eq(table_text(tables[i], "symbol"), names[i]);
        table_free(tables[i]);
    }
}

static struct window large_window(struct interval *const *intervals, size_t count)
{
    struct window window = {0};
    for (size_t i = 0; i < count; i++) {
        vector_push(&window.intervals, intervals[i]);
        summary_merge(&window.summary, &intervals[i]->summary);
    }
    ck_assert(window_is_large(&window));
    return window;
}

static void assert_cache_follows(struct query_cache *cache, struct interval *const *intervals,
                                 size_t count)
{
    struct window window = large_window(intervals, count);
    query_cache_read_ahead(cache, intervals[count - 1]);
    for (size_t view = 0; view < COUNT_OF(COLUMNS); view++)
        if (COLUMNS[view])
            ck_assert_msg(!strcmp(rows_of(view, (struct query_input){&window, .cache = cache}),
                                  rows_of(view, (struct query_input){.window = &window})),
                          "%s depends on earlier queries", view_name(VIEWS[view]));
    ck_assert_uint_gt(cache->call_tree.count, 1);
    ck_assert_uint_eq(cache->intervals.count, count);
    window_free(&window);
}

TEST(the_cache_follows_a_window_that_grows_slides_and_is_folded)
{
    uint64_t seed = 5;
    struct interval *parts[4];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = branching_interval(&seed, 30000);
    sketch_add(parts[1], .stack = NULL);
    struct query_cache *cache = NULL;
    query_cache_renew(&cache);
    assert_cache_follows(cache, parts, 3);
    assert_cache_follows(cache, parts + 1, 3);
    interval_merge(parts[1], parts[0]);
    assert_cache_follows(cache, parts + 1, 3);
    interval_fold(parts[1], interval_bytes(parts[1]) / 2);
    assert_cache_follows(cache, parts + 1, 3);

    struct interval *small = branching_interval(&seed, 30);
    table_free(sketch_table(&(struct query){.view = &FLAME_VIEW}, small,
                            (struct query_input){.cache = cache}));
    ck_assert_uint_eq(cache->call_tree.count, 0);
    ck_assert_uint_eq(cache->intervals.count, 1);
    interval_free(small);
    query_cache_release(cache);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        interval_free(parts[i]);
}

// Gives a thread a sample in `work`, called from `run`, in a library of its own.
static void add_library_sample(struct interval *interval, const char *comm, const char *path)
{
    struct module *module = saved_names_create(MODULE_FILE, "libwork.so", path);
    const uint32_t image = interval_add_image(interval, module, 0);
    uint32_t node = NO_INDEX;
    for (uint64_t start = 0x100; start <= 0x200; start += 0x100) {
        const char *name = start == 0x100 ? "run" : "work";
        const struct symbol symbol = {.name = name, .start = start, .size = 0x100};
        saved_names_add_function(module, start, &symbol);
        node = interval_add_node(interval, node, (struct frame_key){start, image, 0});
    }
    module_release(module);
    sketch_add(interval, .stack = "main;parse", .tid = 200 + *comm, .comm = comm);
    interval->entries.items[interval->entries.count - 1].key.stack = node;
}

TEST(a_rows_path_is_of_its_own_module_whatever_was_asked_before)
{
    uint64_t seed = 11;
    struct interval *parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = branching_interval(&seed, 30000);
    add_library_sample(parts[0], "new", "/new/libwork.so");
    add_library_sample(parts[0], "old", "/old/libwork.so");
    struct window window = large_window(parts, COUNT_OF(parts));
    struct query_input input = {.window = &window};
    query_cache_renew(&input.cache);
    const struct view *const views[] = {&FUNCTIONS_VIEW, &CALLERS_VIEW, &FLAME_VIEW};
    for (size_t i = 0; i < 2 * COUNT_OF(views); i++) {
        const char *comm = i % 2 ? "old" : "new";
        struct table *table = query_run(&(struct query){views[i / 2], .comms = comm}, &input);
        ck_assert_str_eq(table_text(table, "dso_path"),
                         format("/%s/libwork.so|%s/%s/libwork.so", comm, i / 2 ? "." : "", comm));
        table_free(table);
    }
    query_cache_release(input.cache);
    window_free(&window);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        interval_free(parts[i]);
}

TEST(a_cached_stack_takes_a_name_that_comes_later)
{
    const char *map_path = format("/tmp/perf-%d.map", getpid());
    const struct record_mmap map = {.length = 0x9000, .path = "//anon", .executable = true};
    uint64_t seed = 9;
    struct interval *parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = branching_interval(&seed, 30000);
    const struct frame_key frame = {
        0x1004, interval_add_image(parts[0], module_for(&map, getpid(), false), 0), 0};
    for_each (entry, &parts[0]->entries)
        entry->key.stack = interval_add_node(parts[0], NO_INDEX, frame);
    struct window window = large_window(parts, COUNT_OF(parts));
    struct query_input input = {.window = &window};
    query_cache_renew(&input.cache);
    ck_assert_ptr_null(strstr(rows_of(FLAME_VIEW_NUMBER, input), "latecomer"));
    succeed("echo '1000 10 latecomer' >%s; sleep 0.01", map_path);
    const char *rows = rows_of(FLAME_VIEW_NUMBER, input);
    unlink(map_path);
    ck_assert_ptr_nonnull(strstr(rows, "latecomer"));
    query_cache_release(input.cache);
    window_free(&window);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        interval_free(parts[i]);
}

static bool count_down(void *left)
{
    return (*(int *)left)-- == 0;
}

TEST(a_query_gives_no_table_wherever_it_is_interrupted)
{
    uint64_t seed = 3;
    struct interval *interval = branching_interval(&seed, 200);
    struct window window;
    window_of_interval(interval, &window);
    struct query_input input = {.window = &window, .previous = &window};
    query_cache_renew(&input.cache);
    for (size_t view = 0; view < COUNT_OF(COLUMNS); view++) {
        const struct query query = {.view = VIEWS[view]};
        struct table *table = NULL;
        int asked = 0;
        for (; COLUMNS[view] && !table; asked++) {
            int left = asked;
            input.interruption = &(struct interruption){count_down, &left, false};
            table = query_run(&query, &input);
            ck_assert_int_eq(table == NULL, left < 0);
        }
        if (!table)
            continue;
        ck_assert_int_gt(asked, 1);
        ck_assert(!strcmp(table_text(table, COLUMNS[view]),
                          rows_of(view, (struct query_input){.window = &window})));
        table_free(table);
    }
    query_cache_release(input.cache);
    window_free(&window);
    interval_free(interval);
}

TEST(an_interrupted_search_for_recursion_starts_over)
{
    enum { DEPTH = 100000 };
    struct query_cache *cache = NULL;
    query_cache_renew(&cache);
    uint64_t seed = 3;
    struct interval *interval = branching_interval(&seed, 20);
    CLEANUP(window_free) struct window window;
    window_of_interval(interval, &window);
    const struct query_input input = {.window = &window, .previous = &window, .cache = cache};
    rows_of(FUNCTIONS_VIEW_NUMBER, input);
    uint32_t node = CALL_ROOT;
    stack_table_intern(&cache->call_tree, NO_INDEX, NO_SYMBOL);
    for (int i = 0; i < DEPTH; i++)
        node = stack_table_intern(&cache->call_tree, node, NO_SYMBOL);
    int left = 0;
    ck_assert(!query_cache_find_recursion(cache, &(struct interruption){count_down, &left, false}));
    ck_assert(query_cache_find_recursion(cache, NULL));
    ck_assert(cache->recurses.items[node]);
    query_cache_release(cache);
    interval_free(interval);
}
