// What the Waits view makes of holders, wakers, stacks and lengths.
#include "core/model/merge.h"
#include "core/views/waits/lengths.h"
#include "tests/support/sketch.h"
#include "util/clock.h"

#define add_wait(interval, ms, ...) \
    sketch_add(interval, .event = OFF_CPU, .period = (ms)*NS_PER_MS, __VA_ARGS__)
#define ON_LOCK .reason = WAIT_FUTEX, .address = LOCK_ADDRESS, .flags = WAIT_ON_LOCK
#define FOR_WORK .reason = WAIT_FUTEX, .address = LOCK_ADDRESS, .flags = WAIT_FOR_EVENT

static const struct query WAITS = {.view = &WAITS_VIEW};

TEST(the_holder_with_the_most_time_is_shown_with_what_it_did_most)
{
    struct interval *interval = sketch_interval(0, 1);
    add_wait(interval, 300, ON_LOCK, .holder = 7, .holder_stack = "main;flush");
    add_wait(interval, 200, ON_LOCK, .holder = 8, .holder_stack = "main;parse");
    add_wait(interval, 250, ON_LOCK, .holder = 8, .holder_stack = "main;save;__write",
             .holder_reason = WAIT_DISK);
    assert_rows(&WAITS, interval, "holder holder_comm holder_symbol holder_reason",
                "8 t8 save disk");
    interval_free(interval);
}

TEST(time_with_off_cpu_turned_off_is_no_part_of_a_share)
{
    struct interval *interval = sketch_interval(0, 1);
    add_wait(interval, 300, ON_LOCK, .holder = 7);
    interval->summary.events.items[OFF_CPU].time_off = 600 * NS_PER_MS;
    assert_rows(&WAITS, interval, "time_pct", "75");
    interval_free(interval);
}

TEST(a_deadlock_names_its_own_holder_however_short_it_is_yet)
{
    struct interval *interval = sketch_interval(0, 1);
    add_wait(interval, 10, .reason = WAIT_FUTEX, .address = LOCK_ADDRESS, .flags = WAIT_DEADLOCKED,
             .holder = 8, .stack = "main;debit");
    add_wait(interval, 900, ON_LOCK, .holder = 7, .stack = "main;credit");
    assert_rows(&WAITS, interval, "holder caller", "8 debit");
    interval_free(interval);
}

TEST(a_kernel_stack_gives_the_reason_that_no_probe_did)
{
    struct interval *interval = sketch_interval(0, 1);
    add_wait(interval, 500, .tid = 1, .stack = "main;k:__x64_sys_fdatasync;k:vfs_fsync;k:schedule");
    add_wait(interval, 400, .tid = 2,
             .stack = "main;k:__arm64_sys_read;k:filemap_read;k:io_schedule");
    add_wait(interval, 300, .tid = 3, .stack = "main;k:exc_page_fault;k:folio_wait_bit;k:schedule");
    add_wait(interval, 200, .tid = 4, .stack = "main;k:__x64_sys_fcntl;k:fcntl_setlk;k:schedule");
    add_wait(interval, 100, .tid = 5, .stack = "main");
    assert_rows(&WAITS, interval, "reason", "disk|disk|page-fault|file-lock|-");
    interval_free(interval);
}

TEST(a_wait_for_work_is_idle_unless_it_takes_a_lock_or_a_busy_thread_ends_it)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_thread(interval, .tid = 9, .comm = "t9")->running = 900 * NS_PER_MS;
    add_wait(interval, 900, FOR_WORK, .tid = 1, .stack = "main;read_block;clock_wait");
    add_wait(interval, 800, FOR_WORK, .tid = 2, .stack = "main;ProcSleep;await");
    add_wait(interval, 700, FOR_WORK, .tid = 3, .samples = 9, .waker = 9);
    add_wait(interval, 600, FOR_WORK, .tid = 4, .samples = 9, .waker = 8);
    struct table *table = sketch_table(&WAITS, interval, (struct query_input){0});
    for (size_t row = 0; row < 4; row++)
        ck_assert_int_eq(table_cell(table, row, table_find_column(table, "idle")).truth,
                         row == 0 || row == 3);
    table_free(table);
    assert_rows(&WAITS, interval, "tid", "1|2|3|4");
    assert_rows(&((struct query){.view = &WAITS_VIEW, .for_people = true}), interval, "tid",
                "2|3|1|4");
    interval_free(interval);
}

TEST(lengths_and_the_longest_survive_merging_and_folding)
{
    struct interval *interval = sketch_interval(0, 1), *later = sketch_interval(1, 2);
    add_wait(interval, 250, ON_LOCK, .decade = 6, .longest = 250 * NS_PER_MS, .holder = 7,
             .holder_stack = "main", .holder_reason = WAIT_DISK);
    add_wait(interval, 100, ON_LOCK, .decade = 3, .samples = 500, .longest = NS_PER_MS / 2);
    add_wait(later, 100, ON_LOCK, .decade = 3, .samples = 400, .longest = NS_PER_MS / 4);
    interval_accumulate(&interval, later, SIZE_MAX);
    interval_fold(interval, 1);
    struct table *table = sketch_table(&WAITS, interval, (struct query_input){0});
    AUTO_BUFFER struct buffer lengths = {0};
    ck_assert(wait_lengths_describe(table, 0, &lengths));
    ck_assert_str_eq(buffer_text(&lengths), "<1ms: 900, <1s: 1");
    ck_assert_double_eq_tol(table_cell(table, 0, table_find_column(table, "longest")).real, 0.25,
                            1e-7);
    table_free(table);
    interval_free(interval);
}

TEST(a_tid_that_passes_to_another_process_gets_a_row_of_its_own)
{
    struct interval *interval = sketch_interval(0, 1);
    add_wait(interval, 300, .tid = 7, .comm = "old", .reason = WAIT_SLEEP);
    add_wait(interval, 200, .pid = 7, .tid = 7, .comm = "new", .reason = WAIT_SLEEP);
    assert_rows(&WAITS, interval, "pid comm", "100 old|7 new");
    interval_free(interval);
}

TEST(holders_with_one_tid_are_not_summed_and_do_not_make_each_other_busy)
{
    struct interval *interval = sketch_interval(0, 1);
    add_wait(interval, 300, ON_LOCK, .holder = 8, .holder_reason = WAIT_SLEEP);
    add_wait(interval, 200, ON_LOCK, .holder = 7);
    add_wait(interval, 200, ON_LOCK, .holder = 7, .holder_pid = 7);
    add_wait(interval, 100, FOR_WORK, .pid = 8, .tid = 8);
    assert_rows(&WAITS, interval, "holder idle", "8 false|- true");
    interval_free(interval);
}
