// Threads, Waits and Events.
#include "core/export/export.h"
#include "tests/support/sketch.h"
#include "util/clock.h"

#define wait_for(interval, milliseconds, ...) \
    sketch_add(interval, .event = OFF_CPU, .period = (milliseconds)*NS_PER_MS, __VA_ARGS__)

static struct thread *spend(struct thread *thread, uint64_t running_ms, uint64_t queued_ms,
                            uint64_t blocked_ms)
{
    thread->running = running_ms * NS_PER_MS;
    thread->queued = queued_ms * NS_PER_MS;
    thread->blocked = blocked_ms * NS_PER_MS;
    thread->flags = THREAD_TIMED | THREAD_WAITS_TIMED;
    return thread;
}

static void count(struct interval *interval, size_t event, struct event_count total)
{
    interval->summary.events.items[event].counted = true;
    interval->summary.events.items[event].total = total;
}

TEST(threads_show_times_under_their_latest_name_and_what_they_do)
{
    struct interval *interval = sketch_interval(0, 2);
    spend(sketch_thread(interval, .tid = 101, .comm = "worker"), 1000, 200, 0)->named_at = 9;
    spend(sketch_thread(interval, .tid = 101), 800, 0, 0)->flags |= THREAD_BORN;
    spend(sketch_thread(interval, .tid = 102, .comm = "flusher"), 0, 0, 2000);
    sketch_thread(interval, .tid = 103, .comm = "untimed")->flags = THREAD_EXITED;
    sketch_add(interval, .stack = "parse", .tid = 101, .samples = 3);
    sketch_add(interval, .stack = "lex", .tid = 101, .comm = "worker");
    wait_for(interval, 1500, .tid = 102, .comm = "flusher", .reason = WAIT_FUTEX,
             .address = LOCK_ADDRESS);
    wait_for(interval, 500, .tid = 102, .comm = "flusher", .reason = WAIT_SLEEP);
    struct table *table =
        sketch_table(&(struct query){.view = &THREADS_VIEW}, interval, (struct query_input){0});
    ck_assert_str_eq(
        table_text(table, "tid comm samples symbol cpu_pct queued_pct blocked_pct new doing"),
        "101 worker 4 parse 90 10 0 true parse 75%|"
        "102 flusher 0 - 0 0 100 false waits: futex cache_lock|103 untimed 0 - - - - false -");
    ck_assert_uint_eq(table_row(table, 2).flags, ROW_EXITED);
    ck_assert_double_eq(table_facts(table)->cpu_pct, 90);
    ck_assert_uint_eq(table_facts(table)->thread_count, 2);
    table_free(table);
    interval_free(interval);
}

TEST(headings_sum_their_threads_and_pin_them)
{
    struct interval *interval = sketch_interval(0, 1);
    spend(sketch_thread(interval, .pid = 7, .comm = "lone"), 500, 0, 0);
    spend(sketch_thread(interval, .tid = 101, .comm = "worker"), 400, 0, 0);
    spend(sketch_thread(interval, .tid = SKETCH_PID), 300, 0, 0);
    sketch_add(interval, .stack = "parse", .tid = 101, .comm = "worker");
    sketch_add(interval, .stack = "idle", .pid = 7, .comm = "lone", .samples = 2);
    const struct query threads = {.view = &THREADS_VIEW, .headings = true, .processes = true};
    struct table *table = sketch_table(&threads, interval, (struct query_input){0});
    ck_assert_str_eq(table_text(table, "comm cpu_pct samples"),
                     "all threads 120 3|server 70 1|.worker 40 1|.server 30 0|lone 50 2");
    const char *const pinned[] = {"idle|parse", "parse", "parse", "", "idle"};
    for (size_t row = 0; row < COUNT_OF(pinned); row++) {
        struct query query = {.view = &FUNCTIONS_VIEW};
        query_pin_row(&query, table, row);
        assert_rows(&query, interval, "symbol", pinned[row]);
        ck_assert_uint_eq(table_find_row(table, table_row_id(table, row)), row);
    }
    table_free(table);
    interval_free(interval);
}

TEST(history_columns_outlive_the_history)
{
    struct history *history = history_create(1 << 20);
    for (uint64_t second = 0; second < 3; second++) {
        struct interval *interval = sketch_interval((double)second, (double)second + 1);
        if (second)
            spend(sketch_thread(interval, .tid = 101), second * 250, 0, 0);
        else
            spend(sketch_thread(interval, .tid = 102), 1000, 0, 0)->flags |= THREAD_EXITED;
        count(interval, CYCLES, (struct event_count){second * 10, 1, 1});
        history_add(history, interval);
    }
    const struct query_input input = {.history = history};
    struct table *threads = sketch_table(&(struct query){.view = &THREADS_VIEW, .headings = true},
                                         history_at(history, 2), input);
    struct table *events = sketch_table(&(struct query){.view = &EVENTS_VIEW, .search = "cycles"},
                                        history_at(history, 2), input);
    history_free(history);
    ck_assert_str_eq(table_text(threads, "history"), "1,0.25,0.5|nan,0.25,0.5");
    ck_assert_str_eq(table_text(events, "history"), "0,0.5,1");
    table_free(threads);
    table_free(events);
}

TEST(instructions_per_cycle_are_corrected_for_multiplexing)
{
    struct interval *interval = sketch_interval(0, 1);
    count(interval, CYCLES, (struct event_count){4000, 100, 100});
    count(interval, INSTRUCTIONS, (struct event_count){3000, 100, 50});
    sketch_add(interval, .stack = "parse", .period = 3000);
    sketch_add(interval, .stack = "parse", .event = INSTRUCTIONS, .period = 3000);
    sketch_add(interval, .stack = "stall", .tid = 101, .period = 1000);
    struct table *table =
        sketch_table(&(struct query){.view = &THREADS_VIEW}, interval, (struct query_input){0});
    ck_assert_str_eq(table_text(table, "tid ipc"), "100 2|101 -");
    ck_assert_double_eq(table_facts(table)->ipc, 1.5);
    table_free(table);
    struct query events = {.view = &EVENTS_VIEW, .search = "instr"};
    assert_rows(&events, interval, "ipc remark", "1.5 1.50 per cycle");

    interval->summary.events.items[CYCLES].info.name = intern("cycles:u");
    assert_rows(&events, interval, "remark", "-");
    interval_free(interval);
}

static const char *shown_event(const struct table *table)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < table_column_count(table); i++) {
        const struct column *column = table_column(table, i);
        if (!(column->flags & COLUMN_ON_SCREEN))
            continue;
        buffer_format(&text, " %s=", column->name);
        value_format(&text, table_cell(table, 0, i), column->unit, true);
    }
    return format("%s", buffer_text(&text));
}

TEST(people_read_a_clock_as_a_time_whatever_its_scale)
{
    struct interval *interval = sketch_interval(0, 2);
    struct event_info *info = &interval->summary.events.items[CYCLES].info;
    info->kind = EVENT_CLOCK;
    count(interval, CYCLES, (struct event_count){750000000, 100, 50});
    for (int is_scaled = 0; is_scaled <= 1; is_scaled++) {
        info->scale = is_scaled ? 1e-6 : 1; // as in perf's recordings
        info->unit = is_scaled ? intern("msec") : NULL;
        struct table *table =
            sketch_table(&(struct query){.view = &EVENTS_VIEW}, interval, (struct query_input){0});
        assert_contains(shown_event(table), " count=750ms ");
        assert_contains(shown_event(table), " scaled=1.50s rate=750ms/s unit=- ");
        assert_contains(table_text(table, "count rate"),
                        is_scaled ? "750000000 750|" : "750000000 7.5e+08|");
        table_free(table);
    }
    interval_free(interval);
}

TEST(a_value_without_a_scale_is_as_exact_as_its_count)
{
    struct interval *interval = sketch_interval(0, 1);
    count(interval, CYCLES, (struct event_count){(UINT64_C(1) << 53) + 1, 100, 100});
    struct query query = {.view = &EVENTS_VIEW, .search = "cycles"};
    assert_rows(&query, interval, "value", "9007199254740993");
    interval_free(interval);
}

TEST(waits_name_their_objects_and_zoom_to_the_threads_on_one)
{
    struct interval *interval = sketch_interval(0, 1);
    wait_for(interval, 900, .tid = 101, .reason = WAIT_FUTEX, .address = LOCK_ADDRESS,
             .stack = "main;flush;k:futex_wait;k:schedule");
    wait_for(interval, 800, .tid = 102, .reason = WAIT_FUTEX, .address = LOCK_ADDRESS,
             .sampled = true);
    wait_for(interval, 700, .tid = 103, .reason = WAIT_FUTEX, .address = SERVER_ADDRESS + 64);
    wait_for(interval, 600, .tid = 104, .reason = WAIT_FUTEX, .address = SERVER_ADDRESS + 128);
    wait_for(interval, 500, .tid = 105, .reason = WAIT_FUTEX, .address = HEAP_ADDRESS);
    wait_for(interval, 400, .tid = 106, .reason = WAIT_READ, .file = "/var/log/app");
    wait_for(interval, 100, .tid = 107, .reason = WAIT_UNKNOWN);
    struct query query = {.view = &WAITS_VIEW};
    assert_rows(&query, interval, "tid reason object seconds symbol sampled waiters",
                "101 futex cache_lock 0.9 flush false 2|102 futex cache_lock 0.8 - true 2|"
                "103 futex server.queue_lock 0.7 - false 1|104 futex server+0x80 0.6 - false 1|"
                "105 futex 0x4000000 0.5 - false 1|106 read /var/log/app 0.4 - false 1|"
                "107 - - 0.1 - false -");
    ck_assert(sketch_zoom(&query, interval, 1));
    assert_rows(&query, interval, "tid comm", "101 server|102 server");
    ck_assert(sketch_zoom(&query, interval, 0));
    assert_rows(&query, interval, "symbol", "schedule|.futex_wait|..flush|...main");
    interval_free(interval);
}

TEST(events_never_show_zero_for_what_was_not_counted)
{
    struct interval *interval = sketch_interval(0, 2);
    count(interval, CYCLES, (struct event_count){480, NS_PER_SECOND, NS_PER_SECOND / 100 * 48});
    count(interval, INSTRUCTIONS, (struct event_count){0, NS_PER_SECOND, 0});
    count(interval, LOADS, (struct event_count){0, 0, 0});
    interval->summary.events.items[STORES].info.removed = true;
    const struct reading uncore = {
        .info = {.name = intern("imc/reads/"), .unit = "MiB", .scale = 0.5, .system_scope = true}};
    vector_push(&interval->summary.events, uncore);
    count(interval, OFF_CPU + 1, (struct event_count){12, NS_PER_SECOND, NS_PER_SECOND});
    struct query query = {.view = &EVENTS_VIEW};
    assert_rows(&query, interval,
                "event state scope count scaled value unit time_enabled running_pct rate",
                "cycles on target 480 1000 1000 - 1 48 500|"
                "instructions not-counted target - - - - 1 0 -|mem-loads on target 0 0 0 - 0 - 0|"
                "page-faults on target - - - - - - -|imc/reads/ on system 12 12 6 MiB 1 100 3|"
                "off-cpu on target - - - - - - -");
    ck_assert(!sketch_zoom(&query, interval, 4));
    query.sort = "rate";
    assert_rows(&query, interval, "rate", "500|3|0|-|-|-");
    ck_assert(sketch_zoom(&query, interval, 2));
    ck_assert_uint_eq(query.event, LOADS);
    interval_free(interval);
}
