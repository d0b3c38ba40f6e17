// The edges of the rules for false sharing and growth, on intervals built by hand.
#include "core/model/merge.h"
#include "tests/support/rules.h"
#include "util/clock.h"

static const char *findings_with_sharing(uint64_t second_offset, uint64_t hitm)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int i = 0; i < 2; i++) {
        const uint64_t address = STATS_ADDRESS + i * second_offset;
        sketch_add(interval, .event = LOADS, .tid = 101 + i, .comm = "counter", .stack = "count",
                   .address = address, .data_src = HITM_LOAD, .samples = hitm);
        sketch_add(interval, .event = STORES, .tid = 101 + i, .comm = "counter", .stack = "count",
                   .address = address, .data_src = L1_STORE);
    }
    return findings_in(interval);
}

TEST(false_sharing_is_a_finding_and_true_or_rare_sharing_is_not)
{
    ck_assert_str_eq(findings_with_sharing(8, 20),
                     "false-sharing: 2 counter threads contend by false sharing for a cache line "
                     "of stats in count");
    ck_assert_str_eq(findings_with_sharing(0, 20), "");
    ck_assert_str_eq(findings_with_sharing(8, 2), "");
}

static struct interval *titled_interval(int second, const char *title, uint64_t growth)
{
    struct interval *interval = sketch_interval(second, second + 1);
    sketch_add(interval, .stack = "main", .comm = "shop");
    interval_put_process_info(
        interval, &(struct process_info){{SKETCH_PID, interval_add_text(interval, title)},
                                         interval->summary.end,
                                         .growth = growth,
                                         .growth_time = growth ? 3 * NS_PER_SECOND : 0});
    return interval;
}

static const char *findings_with_growth(const char *function, uint64_t mebibytes, uint64_t seconds)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_add(interval, .event = FAULTS, .stack = function, .comm = "shop");
    interval_put_process_info(interval,
                              &(struct process_info){{SKETCH_PID, NO_INDEX},
                                                     .growth = mebibytes << 20,
                                                     .growth_time = seconds * NS_PER_SECOND});
    return findings_in(interval);
}

TEST(slow_growth_and_that_of_a_collected_heap_must_last)
{
    assert_contains(findings_with_growth("remember", 8, 4),
                    "2.0M/s for 4.0 s, touched in remember");
    ck_assert_str_eq(findings_with_growth("remember", 8, 2), "");
    ck_assert_str_eq(findings_with_growth("remember", 8, 20), "");
    assert_contains(findings_with_growth("remember", 8, 40), "memory-growth");
    ck_assert_str_eq(findings_with_growth("runtime.mallocgc", 800, 20), "");
    assert_contains(findings_with_growth("runtime.mallocgc", 800, 40), "memory-growth");
}

TEST(merging_and_folding_keep_the_latest_title_and_growth)
{
    struct interval *sum = NULL;
    for (int second = 0; second < 5000; second++)
        interval_accumulate(&sum, titled_interval(second, format("job %d", second), 30 << 20),
                            64 << 10);
    ck_assert_uint_le(interval_bytes(sum), 64 << 10);
    assert_rows(&(struct query){.view = &THREADS_VIEW}, sum, "title", "job 4999");
    ck_assert_str_eq(findings_in(interval_copy(sum)),
                     "memory-growth: shop's memory has grown 10M/s for 3.0 s");
    interval_accumulate(&sum, titled_interval(5000, "job 4998", 0), 64 << 10);
    assert_rows(&(struct query){.view = &THREADS_VIEW}, sum, "title", "job 4998");
    ck_assert_str_eq(findings_in(sum), "");
}
