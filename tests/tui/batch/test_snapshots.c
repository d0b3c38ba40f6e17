// What a saved file says of where and how it was taken, and whose it is.
#include "tests/support/occurrences.h"
#include "tests/support/terminal.h"

#include <signal.h>
#include <unistd.h>

static const char *first_line(const char *command)
{
    const char *out = shell("%s", command).out;
    return format("%.*s", (int)strcspn(out, "\n"), out);
}

static void assert_is_this_host(const json_t *table)
{
    const json_t *host = json_object_get(table, "host");
    ck_assert_str_eq(string_at(host, "name"), first_line("uname -n"));
    ck_assert_str_eq(string_at(host, "kernel"), first_line("uname -r"));
    ck_assert_double_eq(number_at(host, "cpus"), (double)sysconf(_SC_NPROCESSORS_ONLN));
    ck_assert_str_eq(string_at(host, "version"), PMUTOP_VERSION);
    const char *model = first_line("sed -n 's/^model name\\s*: //p' /proc/cpuinfo");
    if (*model)
        ck_assert_str_eq(string_at(host, "cpu"), model);
}

TEST(json_and_a_capture_name_the_host_the_command_line_and_the_rate)
{
    need_perf();
    assert_is_this_host(pmutop_total("-- true"));
    const char *line =
        "pmutop -e cpu-clock,faults/period=7/ -F 499 -o run.pmutop -- sh -c ': it'\\''s'";
    shell("%s", line);
    const json_t *table = pmutop_total("--input run.pmutop");
    assert_is_this_host(table);
    ck_assert_str_eq(string_at(table, "command_line"), line);
    const json_t *events = json_object_get(table, "events");
    const json_t *clock = json_array_get(events, 0), *faults = json_array_get(events, 1);
    ck_assert(number_at(clock, "sample_freq") == 499 && is_null_at(clock, "sample_period"));
    ck_assert(number_at(faults, "sample_period") == 7 && is_null_at(faults, "sample_freq"));
}

TEST(a_recording_names_its_own_host)
{
    need_perf();
    need_program("perf");
    const char *const outputs[] = {"-o run.data -- true", "-o - -- true >run.data"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        shell("perf record -q --no-buildid-cache -e cpu-clock:u -F 499 %s", outputs[i]);
        const json_t *table = pmutop_total("--input run.data");
        assert_is_this_host(table);
        assert_contains(string_at(table, "command_line"), "record -q");
        ck_assert_double_eq(number_at(event_named(table, "cpu-clock:u"), "sample_freq"), 499);
    }
    const char *release = first_line("uname -r");
    shell("LC_ALL=C sed 's/%s/X%s/' run.data >other.data", release, release + 1);
    ck_assert_str_eq(
        string_at(json_object_get(pmutop_total("--input other.data"), "host"), "kernel"),
        format("X%s", release + 1));
}

TEST(a_capture_in_format_1_claims_no_host)
{
    const json_t *table = pmutop_total("--input %s", staged("fixtures/f88151a/waits.pmutop"));
    const json_t *host = json_object_get(table, "host");
    ck_assert(is_null_at(host, "name") && is_null_at(host, "kernel") && is_null_at(host, "cpu"));
    ck_assert(is_null_at(host, "cpus") && is_null_at(table, "command_line"));
}

static const char *save_as(const char *name)
{
    terminal_keys("S C-u");
    terminal_type(name);
    terminal_keys("Enter");
    terminal_await(format("saved %s", name));
    return shell("gzip -dcf %s | tr -d '\\0'", name).out;
}

TEST(a_snapshot_says_where_and_how_it_was_taken, CONCURRENT)
{
    need_perf();
    terminal_open(120, 30);
    const pid_t pid = start_ready("screen_subject");
    terminal_run("pmutop -e cpu-clock -F 499 %d", pid);
    terminal_await("before_switch");
    const char *const names[] = {"a.txt", "a.csv", "a.svg", "a.pb.gz", "a.json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *file = save_as(names[i]);
        assert_contains(file, first_line("uname -n"));
        assert_contains(file, first_line("uname -r"));
        assert_contains(file, PMUTOP_VERSION);
        assert_contains(file, format("pmutop -e cpu-clock -F 499 %d", pid));
        assert_contains(file,
                        strstr(names[i], "json") ? "\"sample_freq\": 499" : "cpu-clock 499 Hz");
    }
    assert_contains(read_file("a.csv"), ",sample_rate,period_unit,");
    assert_contains(read_file("a.csv"), " Hz,ns,");
    terminal_close();
}

static const char *snapshot_of(const char *prefix, const char *options)
{
    shell("rm -f pmutop-*.txt log");
    const pid_t monitor = start("%s pmutop --stdio -d 0.1 %s -p %d >log 2>&1", prefix, options,
                                start_ready("screen_subject"));
    wait_for_text("log", "window");
    kill(monitor, SIGUSR1);
    wait_for_text("log", "saved");
    stop(monitor);
    return first_line("ls pmutop-*.txt");
}

TEST(a_snapshot_says_nothing_twice, CONCURRENT)
{
    need_perf();
    const char *const options[] = {"--view callers",
                                   "-e cycles,instructions,cpu-clock --select 3 --view callers"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *path = snapshot_of("", options[i]), *text = read_file(path);
        ck_assert_uint_le(occurrences(text, "no hardware PMU"), 1);
        ck_assert_uint_le(occurrences(text, "no call stacks"), 1);
        ck_assert_str_eq(shell("grep ^note %s | sort | uniq -d", path).out, "");
        if (strstr(text, "instructions n/a"))
            ck_assert_int_eq(shell("grep '^note.*instructions' %s", path).status, 0);
    }
}

TEST(a_clock_has_its_unit_in_csv_and_json_stays_as_released)
{
    need_perf();
    shell("pmutop -e cpu-clock,faults -o run.pmutop -- plain_job 0.01");
    ck_assert_str_eq(shell("pmutop run.pmutop --view events --format csv | cut -d, -f3,11").out,
                     "event,unit\ncpu-clock,ns\nfaults,\noff-cpu,ns\n");
    const json_t *table = pmutop_total("run.pmutop --view events");
    ck_assert(is_null_at(row_with(table, "event", "cpu-clock"), "unit"));
}

#define SUDO "env SUDO_UID=1234 SUDO_GID=4321"

static const char *owner_after(const char *setup, const char *prefix)
{
    const struct outcome outcome =
        shell("rm -f out.* other; %s; %s pmutop %s -o out.txt; stat -c '%%u:%%g %%a' out.txt",
              setup, prefix, staged("fixtures/f88151a/waits.pmutop"));
    ck_assert_str_eq(outcome.err, "");
    return outcome.out;
}

ROOT_TEST(a_new_file_belongs_to_the_user_who_ran_sudo, CONCURRENT)
{
    need_perf();
    ck_assert_str_eq(owner_after(":", SUDO), "1234:4321 600\n");
    ck_assert_str_eq(owner_after("touch out.txt; chown 1234 out.txt", SUDO), "1234:4321 600\n");
    ck_assert_str_eq(shell("stat -c %%u %s", snapshot_of(SUDO, "")).out, "1234\n");
    shell(SUDO " pmutop -o run.pmutop -- true");
    ck_assert_str_eq(shell("stat -c %%u run.pmutop").out, "1234\n");
}

ROOT_TEST(no_other_file_is_handed_over)
{
    ck_assert_str_eq(owner_after("touch other; ln other out.txt", SUDO), "0:0 600\n");
    ck_assert_str_eq(shell("stat -c '%%u %%s' other").out, "0 0\n");
    const char *run = format(SUDO " pmutop %s", staged("fixtures/f88151a/waits.pmutop"));
    shell("%s >other; %s -o /dev/stdout >other; ln -s other link; %s -o link", run, run, run);
    shell("mkfifo fifo; cat fifo >/dev/null & %s -o fifo; wait", run);
    ck_assert_str_eq(shell("stat -c %%u other link fifo").out, "0\n0\n0\n");
    const char *const wrong[] = {"SUDO_UID=", "SUDO_UID=12x", "SUDO_UID=-5", "SUDO_UID=4294968530"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        ck_assert_str_eq(owner_after(":", wrong[i]), "0:0 600\n");
}
