// Branch stacks in recordings: other people's, and forged ones for what those lack.
#include "core/feed/monitor.h"
#include "core/model/merge.h"
#include "tests/support/counts.h"
#include "tests/support/forged_recording.h"
#include "tests/support/terminal.h"
#include "tui/batch/interval_reader.h"
#include "util/clock.h"
#include "util/file.h"

#include <fcntl.h>

enum { MISPREDICTED = 1, PREDICTED = 2, FEATURE = 80 };

#define CYCLES(count) ((uint64_t)(count) << 4)
#define KERNEL UINT64_C(0xffffffff81000000)
#define ANY PERF_SAMPLE_BRANCH_ANY

static const char *public_path(const char *name)
{
    const char *folder = getenv("PMUTOP_RECORDINGS");
    if (!folder || !*folder)
        skip("PMUTOP_RECORDINGS does not name a folder of public recordings");
    return format("%s/hardware/%s", folder, name);
}

static json_t *rows_of(const json_t *table)
{
    return json_object_get(table, "rows");
}

static double sum_of(const json_t *table, const char *column)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(rows_of(table)); i++)
        sum += json_number_value(json_object_get(json_array_get(rows_of(table), i), column));
    return sum;
}

static void assert_figures(const json_t *table, const json_t *expected)
{
    ck_assert_double_eq(number_at(table, "samples"), number_at(expected, "samples"));
    ck_assert_double_eq(sum_of(table, "branches"), number_at(expected, "branch_entries"));
    ck_assert_double_eq(sum_of(table, "mispredicted"), number_at(expected, "mispredicted"));
    ck_assert_double_eq(sum_of(table, "cycles"),
                        json_number_value(json_object_get(expected, "cycles")));
    size_t i;
    json_t *pair, *value;
    const char *key;
    json_array_foreach (json_object_get(expected, "top_pairs"), i, pair) {
        const json_t *row = json_array_get(rows_of(table), i);
        json_object_foreach(pair, key, value) ck_assert_msg(
            json_equal(json_object_get(row, key), value), "%s for %s", dump(row), dump(pair));
    }
}

TEST(public_recordings_give_their_branches_as_they_are_and_from_a_capture)
{
    json_t *all = json_load_file(public_path("expected.json"), 0, NULL), *expected;
    const char *name;
    size_t checked = 0;
    json_object_foreach(all, name, expected)
    {
        if (!json_object_get(expected, "top_pairs"))
            continue;
        const char *path = public_path(name);
        assert_figures(pmutop_total("--input '%s' -b", path), expected);
        assert_figures(pmutop_total("--input '%s' -s from,to", path), expected);
        ck_assert_int_eq(shell("pmutop --input '%s' -d 0.1 -o %s.pmutop", path, name).status, 0);
        assert_figures(pmutop_total("--input %s.pmutop --view branches", name), expected);
        checked++;
    }
    ck_assert_uint_ge(checked, 4);
    json_decref(all);
}

// The binaries are absent, so views would show every address as the one unnamed function.
static struct interval *read_whole(const char *path)
{
    static struct monitor_config config;
    config = (struct monitor_config){.kernel = &real_kernel,
                                     .symbolizer = config.symbolizer ?: symbolizer_create(),
                                     .input = path,
                                     .interval = NS_PER_SECOND,
                                     .history_bytes = SIZE_MAX / 2};
    struct error error;
    struct interval_reader reader = {.monitor = monitor_open(&config, &error),
                                     .signal_fd = -1,
                                     .command_fd = -1,
                                     .output_fd = -1};
    ck_assert_msg(reader.monitor, "%s", error.text);
    struct interval *total = NULL;
    for (struct interval *next; interval_reader_next(&reader, &next) == READER_INTERVAL;)
        interval_accumulate(&total, next, SIZE_MAX);
    monitor_close(reader.monitor);
    return total;
}

// Innermost first, each after a space.
static const char *user_stack(const struct interval *interval, uint32_t node)
{
    const char *text = "";
    for (; node != NO_INDEX; node = interval->nodes.items[node].key.parent) {
        const struct frame_key *frame =
            &interval->frames.items[interval->nodes.items[node].key.frame].key;
        if (!(frame->flags & FRAME_KERNEL))
            text = format("%s %#llx", text, (unsigned long long)frame->address);
    }
    return text;
}

static double samples_called_by(const struct interval *interval, const char *callers)
{
    double samples = 0;
    for_each (entry, &interval->entries) {
        const char *stack = user_stack(interval, entry->key.stack);
        if (*stack && strcmp(strchrnul(stack + 1, ' '), callers) == 0)
            samples += (double)entry->samples;
    }
    return samples;
}

TEST(a_public_call_stack_recording_puts_96_percent_under_main)
{
    static const char NAME[] = "lbr-callstack-coffeelake.data";
    json_t *all = json_load_file(public_path("expected.json"), 0, NULL), *stack, *caller;
    struct interval *total = read_whole(public_path(NAME));
    size_t i, j;
    json_array_foreach (json_object_get(json_object_get(all, NAME), "top_stacks"), i, stack) {
        const char *callers = "";
        json_array_foreach (json_object_get(stack, "callers"), j, caller)
            callers = format("%s %s", callers, json_string_value(caller));
        ck_assert_double_eq(samples_called_by(total, callers), number_at(stack, "samples"));
    }
    ck_assert_uint_gt(i, 5);
    double under_main = 0;
    for_each (entry, &total->entries)
        if (strstr(user_stack(total, entry->key.stack), " 0x42089e"))
            under_main += (double)entry->period;
    ck_assert_double_eq_tol(100 * under_main / (double)interval_period(total, 0), 96.2, 0.05);
    ck_assert_uint_eq(total->branches.count, 0);
    interval_free(total);
    json_decref(all);
}

static struct buffer out;

static void begin(uint64_t filter, uint64_t more_fields)
{
    struct perf_event_attr attr = forged_attr(PERF_TYPE_HARDWARE, 0);
    attr.sample_type |= PERF_SAMPLE_BRANCH_STACK | more_fields;
    attr.branch_sample_type = filter;
    buffer_free(&out);
    out = forge_pipe();
    forge_attr(&out, attr, 1, "cycles");
}

static void add_sample(const uint64_t *rest, size_t size)
{
    static uint64_t time;
    AUTO_BUFFER struct buffer body = {0};
    time += NS_PER_MS;
    buffer_add(&body, WORDS(1, 0x401000, (uint64_t)FORGED_TID << 32 | FORGED_TID, time));
    buffer_add(&body, rest, size);
    forge_record(&out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, body.bytes, body.length);
}

static const char *saved(void)
{
    AUTO_CLOSE const int fd = open("perf.data", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ck_assert(file_write_fd(fd, out.bytes, out.length));
    return "perf.data";
}

TEST(what_the_cpu_leaves_out_is_null_and_each_end_has_its_own_mode)
{
    begin(ANY | PERF_SAMPLE_BRANCH_HW_INDEX | BRANCH_COUNTERS, 0);
    add_sample(WORDS(5, 9, 0x10, 0x20, MISPREDICTED | CYCLES(7), 0x10, 0x20, PREDICTED, 0, 0, 0,
                     KERNEL, 0x30, 0, 0, 0x40, PREDICTED, 1, 2, 3, 4, 5));
    add_sample(WORDS(0)); // the kernel's own, with no hw_idx
    const json_t *table = pmutop_total("--input %s -b", saved());
    const json_t *known = row_with(table, "to", "0x20"), *bare = row_with(table, "to", "0x30");
    ck_assert(number_at(table, "samples") == 2 && json_array_size(rows_of(table)) == 3);
    ck_assert(number_at(known, "branches") == 2 && number_at(known, "percent") == 50);
    ck_assert(number_at(known, "mispredicted") == 1 && number_at(known, "mean_cycles") == 7);
    ck_assert(is_null_at(bare, "mispredicted") && is_null_at(bare, "cycles"));
    ck_assert(is_null_at(row_with(table, "to", "0x40"), "from"));
    ck_assert(!find_row(pmutop_total("--input perf.data -b -K"), "to", "0x30"));
    ck_assert(sum_of(pmutop_total("--input perf.data -b -U"), "branches") == 1);
}

TEST(a_leader_has_the_branch_counters_that_its_member_asked_for)
{
    struct perf_event_attr attr = forged_attr(PERF_TYPE_HARDWARE, 0);
    attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
    begin(ANY, PERF_SAMPLE_WEIGHT);
    attr.branch_sample_type = ANY | BRANCH_COUNTERS;
    forge_attr(&out, attr, 2, "branch-misses");
    add_sample(WORDS(1, 0x10, 0x20, PREDICTED, 3, 77));
    ck_assert_double_eq(sum_of(pmutop_total("--input %s -s ip", saved()), "weight"), 77);
}

TEST(a_group_without_branch_counters_takes_none_from_the_one_before)
{
    struct perf_event_attr attr = forged_attr(PERF_TYPE_HARDWARE, 0);
    attr.sample_type |= PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT;
    attr.branch_sample_type = ANY | BRANCH_COUNTERS;
    out = forge_pipe();
    forge_attr(&out, attr, 2, "branch-misses");
    attr.branch_sample_type = ANY;
    attr.disabled = 1;
    forge_attr(&out, attr, 1, "cycles");
    add_sample(WORDS(1, 0x10, 0x20, PREDICTED, 77));
    ck_assert_double_eq(sum_of(pmutop_total("--input %s -s event,ip", saved()), "weight"), 77);
}

TEST(a_narrow_screen_keeps_the_count_the_mispredictions_and_the_cycles)
{
    begin(ANY, 0);
    add_sample(WORDS(1, KERNEL, KERNEL + 8, MISPREDICTED | CYCLES(7)));
    terminal_open(80, 24);
    terminal_run("pmutop -b %s", saved());
    terminal_await("TAKEN +MISPRED .*CYCLES +FROM +TO");
}

TEST(a_damaged_stack_loses_only_its_own_sample)
{
    begin(ANY, 0);
    add_sample(WORDS(2, 0x10, 0x20, PREDICTED));
    add_sample(WORDS(UINT64_MAX / 24 + 1, 0x10, 0x20, PREDICTED));
    add_sample(WORDS(1, 0x10, 0x20, PREDICTED));
    const json_t *table = pmutop_total("--input %s -b", saved());
    ck_assert(sum_of(table, "branches") == 1);
    assert_contains(notes_of(table), "damaged or of no listed event were left out: 2");
}

TEST(a_small_history_folds_cold_branches_and_keeps_the_sums)
{
    enum { SAMPLES = 20000 };
    begin(ANY, 0);
    for (uint64_t i = 0; i < SAMPLES; i++)
        add_sample(WORDS(2, 0x10, 0x20, PREDICTED | CYCLES(3), 0x1000 + i, 0x30,
                         (i % 1000 ? PREDICTED : MISPREDICTED) | CYCLES(1)));
    const json_t *table = pmutop_total("--input %s -b --history 256k", saved());
    ck_assert_uint_lt(json_array_size(rows_of(table)), 256 * 1024 / sizeof(struct branch));
    ck_assert(sum_of(table, "branches") == 2 * SAMPLES && sum_of(table, "cycles") == 4 * SAMPLES);
    ck_assert(number_at(row_with(table, "from", "0x10"), "branches") == SAMPLES);
    ck_assert(number_at(row_with(table, "from", "0x1000"), "mispredicted") == 1);
    ck_assert(number_at(row_with(table, "symbol_from", "(other)"), "mispredicted") == 0);
    assert_contains(notes_of(table), "folded away");
}

TEST(a_call_stack_that_fills_the_hardware_is_cut_off)
{
    begin(BRANCH_CALL_STACK_FILTER, PERF_SAMPLE_CALLCHAIN);
    // The feature CPU_PMU_CAPS, with branches=2.
    static const char caps[] = "\x1c\0\0\0\0\0\0\0\1\0\0\0\x0c\0\0\0branches\0\0\0\0\x08\0\0\0"
                               "2\0\0\0\0\0\0";
    forge_record(&out, FEATURE, 0, caps, sizeof caps);
    add_sample(WORDS(3, PERF_CONTEXT_USER, 0x401000, 0xbad, 1, 0x10, 0x99, 0));
    add_sample(WORDS(3, PERF_CONTEXT_USER, 0x401000, 0xbad, 2, 0x20, 0x99, 0, 0x30, 0x99, 0));
    struct interval *total = read_whole(saved());
    ck_assert(samples_called_by(total, " 0x10") == 1);
    ck_assert(samples_called_by(total, " 0x20 0x30 0") == 1);
    interval_free(total);
    assert_contains(shell("pmutop --input perf.data -b").out, "takes -b or -j");
}

TEST(without_a_hardware_event_a_note_says_why_there_are_no_branches)
{
    need_perf();
    const json_t *table = pmutop_total("-b -e cpu-clock -- plain_job 0.05");
    ck_assert_str_eq(string_at(table, "view"), "branches");
    assert_contains(notes_of(table),
                    "cpu-clock has no branch stacks: only the events of a hardware");
    ck_assert_double_gt(event_figure(table, "cpu-clock", "samples"), 0);
    table = pmutop_total("--call-graph lbr -e cpu-clock --view functions -- plain_job 0.05");
    assert_contains(notes_of(table), "come from frame pointers");
    ck_assert_double_gt(number_at(row_with(table, "symbol", "main"), "total_pct"), 0);
}

TEST(filters_are_checked_and_released_abbreviations_stay)
{
    static const char *const cases[][2] = {
        {"-j any,calls", "'calls' is not a branch filter; the filters are u,k,hv,any,"},
        {"-j ,", "is not a branch filter"},
        {"-b -j u", "-b and -j cannot be used together"},
        {"-b --call-graph lbr", "either calls or taken branches"},
        {"-j any --input x", "measured already"},
        {"--b", "--baseline needs a value"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct outcome outcome = shell("pmutop %s", cases[i][0]);
        ck_assert_int_eq(outcome.status, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
    uint64_t filter = 0;
    ck_assert(branch_filter_parse("U, no_cycles", &filter, &(struct error){0}));
    ck_assert_uint_eq(branch_filter_complete(filter),
                      ANY | PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_NO_CYCLES);
}
