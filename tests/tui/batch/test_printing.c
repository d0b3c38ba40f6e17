// Batch output: its pace, its ending, and its formats.
#include "tests/support/occurrences.h"
#include "tests/support/usage.h"
#include "util/text.h"

#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define JOB "-e cpu-clock -- plain_job 0.1 0.05"

static void assert_is_plain_utf8(const char *text)
{
    for (const char *at = text; *at;) {
        uint32_t character;
        const size_t length = text_decode(at, &character);
        ck_assert_msg(length && (character >= ' ' || strchr("\r\n\t", *at)), "at: %.40s", at);
        at += length;
    }
}

ROOT_AND_USER_TEST(intervals_adjoin_and_their_rows_add_up)
{
    need_perf();
    const json_t *lines = pmutop_intervals("-d 1ms --overhead off --view functions " JOB);
    ck_assert_uint_ge(json_array_size(lines), 10);
    double end = 0, samples = 0, in_rows = 0;
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *table = json_array_get(lines, i), *rows = json_object_get(table, "rows");
        ck_assert_double_eq(number_at(table, "start"), end);
        end = number_at(table, "end");
        samples += number_at(event_named(table, "cpu-clock"), "samples");
        for (size_t row = 0; row < json_array_size(rows); row++)
            in_rows += number_at(json_array_get(rows, row), "samples");
    }
    // The default rate takes one sample for each millisecond.
    assert_cpu_seconds(samples / 1000, 0.1 + 0.05);
    ck_assert_double_eq(in_rows, samples);
}

TEST(json_has_the_documented_members_and_the_events_in_order)
{
    need_perf();
    const json_t *table = pmutop_total("--stat task-clock -e faults,off-cpu " JOB);
    const json_t *events = json_object_get(table, "events");
    const char *const order[] = {"faults", "cpu-clock", "task-clock", "off-cpu"};
    ck_assert_uint_eq(json_array_size(events), COUNT_OF(order));
    for (size_t i = 0; i < COUNT_OF(order); i++)
        ck_assert_str_eq(string_at(json_array_get(events, i), "event"), order[i]);
    ck_assert_double_eq(number_at(table, "schema"), 1);
    ck_assert_str_eq(string_at(table, "view"), "threads");
    ck_assert_str_eq(string_at(table, "selected_event"), "faults");
    const json_t *target = json_object_get(table, "target");
    ck_assert_str_eq(string_at(target, "command"), "plain_job 0.1 0.05");
    ck_assert(json_is_true(json_object_get(target, "exited")));
    struct tm parts = {0};
    ck_assert(strptime(string_at(table, "time"), "%Y-%m-%dT%H:%M:%S", &parts));
    ck_assert_int_lt(labs(time(NULL) - timegm(&parts)), 180);
}

TEST(select_chooses_the_event_and_entries_limits_the_rows)
{
    need_perf();
    const json_t *table = pmutop_total("-e faults --select CPU-clock --view functions -E 1 " JOB);
    ck_assert_str_eq(string_at(table, "selected_event"), "cpu-clock");
    ck_assert_uint_eq(json_array_size(json_object_get(table, "rows")), 1);
    row_with(table, "symbol", "first_part");
    assert_contains(shell("pmutop --select cycles " JOB).err, "cpu-clock, off-cpu");
}

ROOT_AND_USER_TEST(a_signal_ends_the_run_with_complete_output, CONCURRENT)
{
    need_perf();
    const pid_t target = start_ready("plain_job");
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        const char *started = format("started-%zu", i);
        // With an interval this long, only the last drain can bring the samples.
        const pid_t pmutop = start("env --default-signal=HUP pmutop -e cpu-clock -p %d -d 1h "
                                   "-o out.json -- sh -c 'sleep 0.2; echo yes >%s; exec sleep 600'",
                                   target, started);
        wait_for_text(started, "yes");
        kill(pmutop, signals[i]);
        ck_assert_int_ge(finish(pmutop), 128);
        const json_t *lines = parse_lines(read_file("out.json"));
        ck_assert_uint_eq(json_array_size(lines), 1);
        row_with(json_array_get(lines, 0), "symbol", "first_part");
    }
    const pid_t pmutop = start("pmutop -p %d -d 10ms --format json >lines", target);
    wait_for_text("lines", "\n");
    kill(pmutop, SIGINT);
    ck_assert_int_eq(finish(pmutop), 0);
    ck_assert_uint_gt(json_array_size(parse_lines(read_file("lines"))), 0);
    stop(target);
}

TEST(a_second_signal_ends_a_run_whose_reader_has_stalled, CONCURRENT)
{
    need_perf();
    const pid_t target = start("sleep 600");
    ck_assert_int_eq(mkfifo("stalled", 0600), 0);
    const pid_t reader = start("sleep 600 <stalled");
    const pid_t pmutop = start("pmutop -p %d -d 1ms --format json >stalled", target);
    wait_for_text(format("/proc/%d/wchan", pmutop), "pipe_w");
    while (!strstr(read_file(format("/proc/%d/stat", pmutop)), ") Z")) {
        kill(pmutop, SIGTERM);
        usleep(100000);
    }
    ck_assert_int_eq(finish(pmutop), 128 + SIGTERM);
    stop(reader);
    stop(target);
}

ROOT_AND_USER_TEST(sigusr1_saves_a_private_snapshot_and_never_overwrites, CONCURRENT)
{
    need_perf();
    const pid_t target = start_ready("plain_job");
    const pid_t pmutop = start("pmutop -p %d -d 200ms --format json >out 2>err", target);
    wait_for_text("out", "first_part");
    for (size_t saved = 1; saved <= 2; saved++) {
        kill(pmutop, SIGUSR1);
        while (occurrences(read_file("err"), "saved pmutop-") < saved)
            usleep(1000);
    }
    kill(pmutop, SIGTERM);
    ck_assert_int_eq(finish(pmutop), 0);
    stop(target);
    ck_assert_str_eq(shell("stat -c %%a pmutop-%d-*.txt", target).out, "600\n600\n");
    const char *snapshots = shell("cat pmutop-*.txt").out;
    ck_assert_uint_eq(occurrences(snapshots, format("%d plain_job", target)), 2);
    assert_contains(snapshots, "Functions");
}

USER_TEST(a_failed_snapshot_is_told_and_the_run_goes_on, CONCURRENT)
{
    need_perf();
    const pid_t target = start("sleep 600");
    ck_assert_int_eq(mkdir("closed", 0555), 0);
    const pid_t pmutop = start("env -C closed pmutop -p %d -d 10ms >out 2>err", target);
    wait_for_text("out", "samples");
    kill(pmutop, SIGUSR1);
    wait_for_text("err", "Permission denied");
    stop(target);
    ck_assert_int_eq(finish(pmutop), 0);
    assert_contains(read_file("out"), "exited");
}

ROOT_AND_USER_TEST(a_closed_pipe_ends_the_run_quietly, CONCURRENT)
{
    need_perf();
    const char *const runs[] = {"-d 10ms -- sleep 600 | head -n 1", "--total -- sleep 600 | true",
                                "-d 10ms --format capture -- sleep 600 | head -c 1"};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        const struct outcome outcome = shell("set -o pipefail; pmutop %s", runs[i]);
        ck_assert_int_eq(outcome.status, 0);
        assert_lacks(outcome.err, "pipe");
    }
}

USER_TEST(notes_reach_the_user_in_every_format)
{
    need_perf();
    const json_t *notes = json_object_get(pmutop_total("-F 1G -- plain_job 0.01"), "notes");
    const char *note = json_string_value(json_array_get(notes, 0));
    ck_assert_msg(note, "a rate above the kernel's limit has no note");
    const char *start_of_note = format("%.20s", note);
    assert_contains(shell("pmutop -F 1G -- plain_job 0.01").out, start_of_note);
    const char *const formats[] = {"csv", "folded", "svg", "pprof", "capture"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *err =
            shell("pmutop -F 1G -d 5ms --format %s -- plain_job 0.03", formats[i]).err;
        ck_assert_msg(occurrences(err, start_of_note) == 1, "%s: %s", formats[i], err);
    }
}

TEST(a_stack_format_says_when_it_has_no_stacks_or_nothing_at_all)
{
    need_perf();
    assert_contains(shell("pmutop --format folded " JOB).err, "record with -g");
    assert_lacks(shell("pmutop --format folded -g " JOB).err, "record with -g");
    assert_contains(shell("pmutop --format folded --comms none " JOB).err, "output is empty");
}

TEST(csv_has_one_header_and_rows_of_its_width)
{
    need_perf();
    const char *csv = shell("pmutop -d 10ms --format csv " JOB).out;
    ck_assert_int_eq(strncmp(csv, "start,end,", 10), 0);
    ck_assert_uint_eq(occurrences(csv, "start,end"), 1);
    const size_t lines = occurrences(csv, "\n");
    ck_assert_uint_gt(lines, 2);
    ck_assert_uint_eq(occurrences(csv, "\r\n"), lines);
    const size_t commas = occurrences(format("%.*s", (int)strcspn(csv, "\n"), csv), ",");
    ck_assert_uint_eq(occurrences(csv, ","), lines * commas);
}

ROOT_AND_USER_TEST(hostile_names_stay_text_in_every_format)
{
    need_perf();
    ck_assert_int_eq(shell("pmutop -e cpu-clock -g -o run.pmutop -- hostile_names").status, 0);
    static const char *const cases[][4] = {
        {"text", "a\\x1b[2Jb", "two\\x0alines", "日本語"},
        {"json", "a\\u001b[2Jb", "\\\\xff\\\\xfe", "\"=1+2\""},
        {"csv", ",'=1+2,", ",'-2+3,", ",\"q\"\"u,o;t\\e\","},
        {"folded", "\\x1b[2Jb;", "two\\x0alines;", "x) R 1 (y;"},
        {"svg", "&#60;b&#62;&#38;amp;", "日本語", "\\xff\\xfe"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *out = shell("pmutop --input run.pmutop --format %s", cases[i][0]).out;
        assert_is_plain_utf8(out);
        for (size_t part = 1; part < COUNT_OF(*cases); part++)
            assert_contains(out, cases[i][part]);
    }
    const json_t *table = pmutop_total("--input run.pmutop");
    row_with(table, "comm", "two\nlines");
    row_with(table, "comm", "q\"u,o;t\\e");
    assert_is_plain_utf8(shell("pmutop -- sh -c : $'\\033[2J\\xff'").out);
}

TEST(a_comma_decimal_locale_changes_nothing)
{
    need_perf();
    need_program("localedef");
    write_file("comma", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\n"
                        "END LC_NUMERIC\n");
    shell("localedef -c -i comma ./xx_XX");
    const char *locale = "env -u LC_ALL LOCPATH=$PWD LC_NUMERIC=xx_XX";
    if (strcmp(shell("%s printf %%.1f 1", locale).out, "1,0") != 0)
        skip("localedef cannot build a locale here");
    ck_assert_int_eq(shell("%s pmutop -d 0.05 -o run.pmutop " JOB, locale).status, 0);
    const char *const formats[] = {"json", "csv", "text", "svg"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *command = format("pmutop --input run.pmutop -d 0.05 --format %s", formats[i]);
        const char *expected = shell("LC_ALL=C %s", command).out;
        assert_contains(expected, "first_part");
        ck_assert_msg(strcmp(shell("%s %s", locale, command).out, expected) == 0, "%s", formats[i]);
    }
}

TEST(a_capture_keeps_its_intervals_through_input_and_regroups_by_d)
{
    need_perf();
    ck_assert_int_eq(shell("pmutop -d 10ms -o one.pmutop " JOB).status, 0);
    ck_assert_int_eq(shell("pmutop --input one.pmutop -o two.pmutop").status, 0);
    json_t *original = pmutop_intervals("--input one.pmutop -d 10ms");
    ck_assert_uint_ge(json_array_size(original), 2);
    ck_assert(json_equal(original, pmutop_intervals("--input two.pmutop -d 10ms")));
    ck_assert_uint_eq(json_array_size(pmutop_intervals("--input one.pmutop")), 1);
    const json_t *longer = json_array_get(pmutop_intervals("--input one.pmutop -d 50ms"), 0);
    ck_assert_double_ge(number_at(longer, "end") - number_at(longer, "start"), 0.045);
}

TEST(a_baseline_gives_each_rows_change)
{
    need_perf();
    ck_assert_int_eq(shell("pmutop -e cpu-clock -o before.pmutop -- plain_job 0.1").status, 0);
    const json_t *table = pmutop_total("-e cpu-clock --view functions --baseline before.pmutop "
                                       "-- plain_job 0 0.1");
    const json_t *row = row_with(table, "symbol", "second_part");
    ck_assert_double_eq_tol(number_at(row, "delta_pct"), number_at(row, "percent"), 0.001);
    table = pmutop_total("--view functions --input before.pmutop --baseline before.pmutop");
    ck_assert_double_eq(number_at(row_with(table, "symbol", "first_part"), "delta_pct"), 0);
    const struct outcome missing = shell("pmutop --baseline absent -- touch ran");
    ck_assert_int_eq(missing.status, 1);
    assert_contains(missing.err, "--baseline: ");
    ck_assert_int_ne(access("ran", F_OK), 0);
}

TEST(a_total_folds_within_the_history_and_keeps_every_sample)
{
    need_perf();
    const json_t *table = pmutop_total("--history 16k -d 20ms -e faults -c 1 -s tid -- sh -c 'for "
                                       "i in $(seq 200); do env true; done'");
    const json_t *rows = json_object_get(table, "rows");
    double samples = 0;
    for (size_t row = 0; row < json_array_size(rows); row++)
        samples += number_at(json_array_get(rows, row), "samples");
    ck_assert_double_gt(samples, 200);
    ck_assert_double_eq(samples, number_at(event_named(table, "faults"), "samples"));
    ck_assert_uint_lt(json_array_size(rows), 200);
}

TEST(a_count_below_an_equal_time_has_no_unit)
{
    need_perf();
    const pid_t pid = start("sleep 60");
    const char *text =
        shell("sleep 0.3; pmutop --stdio --view events -e cpu-clock,major-faults --duration 0.2 "
              "-p %d | grep '^ *major-faults'",
              pid)
            .out;
    assert_contains(text, " 0/s ");
}
