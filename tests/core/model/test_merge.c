// What a merge of intervals keeps, and what it keeps apart.
#include "core/model/merge.h"
#include "tests/support/colliding_names.h"
#include "tests/support/random_interval.h"
#include "util/clock.h"

TEST(a_merge_and_the_running_total_give_the_tables_of_their_intervals)
{
    static const char *const COLUMNS[] = {
        [THREADS_VIEW_NUMBER] = "tid samples period cpu_pct symbol",
        [FUNCTIONS_VIEW_NUMBER] = "symbol samples period total_pct",
        [ADDRESSES_VIEW_NUMBER] = "tid ip period",
        [CALLERS_VIEW_NUMBER] = "symbol period total_period",
        [FLAME_VIEW_NUMBER] = "symbol period total_period",
        [MEMORY_VIEW_NUMBER] = "op mem weight p50 p99",
        [DATA_VIEW_NUMBER] = "symbol_daddr period",
        [TYPES_VIEW_NUMBER] = "type field period",
        [CACHELINES_VIEW_NUMBER] = "dcacheline period threads",
        [WAITS_VIEW_NUMBER] = "tid object seconds waiters",
        [EVENTS_VIEW_NUMBER] = "event samples",
    };
    for (uint64_t round = 1; round <= 5; round++) {
        uint64_t seed = round;
        struct history *history = history_create(64 << 20);
        struct interval *merged = interval_create();
        for (uint64_t second = 3; second < 9; second++) {
            history_add(history, random_interval(second, &seed, 150, 3 * round));
            history_compact(history);
            interval_merge(merged, history_at(history, history_count(history) - 1));
        }
        struct window apart, total, whole;
        history_window(history, WINDOW_LATEST, 6 * NS_PER_SECOND, &apart);
        history_window(history, WINDOW_LATEST, WINDOW_ALL, &total);
        window_of_interval(merged, &whole);
        ck_assert_uint_eq(apart.intervals.count, 6);
        ck_assert_uint_eq(whole.summary.start, 3 * NS_PER_SECOND);
        for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
            const struct view *view = VIEWS[i];
            if (!COLUMNS[i]) // these intervals have nothing for it, and its own tests merge
                continue;
            const char *expected = window_rows(&apart, view, COLUMNS[i]);
            ck_assert_msg(*expected, "%s is empty", view_name(view));
            ck_assert_msg(!strcmp(window_rows(&total, view, COLUMNS[i]), expected) &&
                              !strcmp(window_rows(&whole, view, COLUMNS[i]), expected),
                          "%s differs in round %d", view_name(view), (int)round);
        }
        window_free(&apart);
        window_free(&total);
        window_free(&whole);
        interval_free(merged);
        history_free(history);
    }
}

TEST(a_thread_keeps_only_the_flags_that_hold_for_all_its_time)
{
    const uint32_t timed = THREAD_TIMED | THREAD_WAITS_TIMED;
    struct thread thread = {.named_at = 1, .flags = timed | THREAD_EXITED};
    thread_merge(&thread, &(struct thread){.named_at = 2, .flags = timed | THREAD_BORN});
    ck_assert_uint_eq(thread.flags, timed | THREAD_BORN);
    thread_merge(&thread, &(struct thread){.named_at = 2, .flags = THREAD_TIMED | THREAD_EXITED});
    ck_assert_uint_eq(thread.flags, THREAD_TIMED | THREAD_BORN | THREAD_EXITED);
}

TEST(waits_on_files_whose_names_have_one_hash_stay_apart_in_copies_and_merges)
{
    struct interval *sum = interval_create();
    for (size_t i = 0; i < 2 * COUNT_OF(COLLIDING_NAMES); i++) {
        struct interval *part = interval_create();
        const uint32_t text =
            interval_add_text(part, COLLIDING_NAMES[i % COUNT_OF(COLLIDING_NAMES)]);
        struct wait_key file = plain_wait(WAIT_UNKNOWN);
        file.text = text;
        const uint32_t wait = interval_put_wait(part, &(struct wait){file});
        const struct thread thread = {0};
        const struct entry_key key = {.thread = interval_put_thread(part, &thread),
                                      .stack = NO_INDEX,
                                      .access = NO_INDEX,
                                      .wait = wait};
        interval_put_entry(part, &(struct entry){key, .period = 1 + i % COUNT_OF(COLLIDING_NAMES)});
        interval_merge(sum, part);
        interval_free(part);
        struct interval *sealed = interval_copy(sum);
        interval_free(sum);
        sum = sealed;
    }
    ck_assert_uint_eq(sum->entries.count, COUNT_OF(COLLIDING_NAMES));
    for (size_t i = 0; i < sum->entries.count; i++) {
        const struct entry *entry = &sum->entries.items[i];
        ck_assert_str_eq(interval_text(sum, sum->waits.items[entry->key.wait].key.text),
                         COLLIDING_NAMES[i]);
        ck_assert_uint_eq(entry->period, 2 * (1 + i));
    }
    interval_free(sum);
}
