// Running Pythons that were given no flag.
#include "tests/support/findings.h"
#include "tests/support/names.h"
#include "tests/support/terminal.h"

#include <math.h>
#include <unistd.h>

#define DISTRIBUTIONS "/usr/bin/python3"

static const char *python_of(const char *runtime)
{
    need_perf();
    if (sizeof(void *) != 8)
        skip("only a 64-bit pmutop reads Python");
    if (!runtime)
        need_program(DISTRIBUTIONS);
    return runtime ? runtime_program(runtime, "python3") : DISTRIBUTIONS;
}

static const char *subject(const char *runtime, const char *workload)
{
    return format("'%s' -X utf8 '%s' %s", python_of(runtime), staged("fixtures/names/subject.py"),
                  workload);
}

static pid_t start_python(const char *runtime, const char *workload)
{
    return start_ready("%s", subject(runtime, workload));
}

// Before 3.11 a method's name lacks its class.
static const char *method(const char *runtime, const char *name)
{
    const int status =
        shell("'%s' -c 'import sys; sys.exit(sys.version_info < (3, 11))'", python_of(runtime))
            .status;
    return format("%s%s", status ? "" : "Work.", name);
}

static const char *folded(pid_t target, double seconds)
{
    return succeed("pmutop -p %d --select python -F 1000 --duration %g --format folded", target,
                   seconds);
}

// The samples of the stacks that match.
static double samples_in(const char *stacks, const char *pattern)
{
    write_file("folded", stacks);
    return strtod(succeed("awk '/%s/ { n += $NF } END { print n + 0 }' folded", pattern), NULL);
}

static void check_split(const char *runtime)
{
    const pid_t target = start_python(runtime, "split");
    const json_t *table =
        pmutop_total("-p %d --select python -F 1000 --duration 2 -s dso,symbol,srcline", target);
    stop(target);
    assert_hottest(table, "subject.py", method(runtime, "heavy"));
    const json_t *heavy = row_with(table, "symbol", method(runtime, "heavy"));
    const json_t *light = row_with(table, "symbol", method(runtime, "light"));
    ck_assert_str_eq(string_at(heavy, "srcline"), "subject.py:14");
    const double both = number_at(heavy, "period") + number_at(light, "period");
    // A crowded machine leaves few samples.
    const double error = 50 / sqrt(number_at(heavy, "samples") + number_at(light, "samples"));
    ck_assert_double_eq_tol(100 * number_at(heavy, "period") / both, 75, MAX(5, 5 * error));
}

// These calls are over long before their frames can be read.
static void check_calls(const char *runtime)
{
    const pid_t target = start_python(runtime, "calls");
    const char *stacks = folded(target, 1);
    stop(target);
    const double all = samples_in(stacks, "."),
                 whole = samples_in(stacks,
                                    ";<module>;main;calls(;via_a(;leaf_a)?|;via_b(;leaf_b)?)? "),
                 wrong = samples_in(stacks, "via_a;leaf_b|via_b;leaf_a");
    ck_assert_msg(whole > 0.75 * all && wrong <= 0.05 * all &&
                      samples_in(stacks, "leaf_") > 0.1 * all,
                  "%s", stacks);
}

static void check_running_threads(const char *runtime)
{
    const pid_t target = start_python(runtime, "released");
    const char *stacks = folded(target, 0.7);
    const json_t *waits = pmutop_total("-p %d --view waits --duration 0.5", target);
    stop(target);
    ck_assert_msg(samples_in(stacks, "^digest;.*run;digest ") > 0.9 * samples_in(stacks, "."), "%s",
                  stacks);
    row_with(waits, "caller", "nap");
    row_with(waits, "caller", "released"); // and not the library's Condition.wait
}

static void check_gil(pid_t target)
{
    succeed("until grep -qx hog /proc/%d/task/*/comm; do sleep 0.05; done; sleep 0.1", target);
    const json_t *waits = pmutop_total("-p %d --view waits --duration 0.7", target);
    const json_t *row = row_with(waits, "caller", "nap");
    ck_assert_str_eq(string_at(row, "object"), "GIL");
    ck_assert_str_eq(string_at(row, "holder_comm"), "hog");
    ck_assert_str_eq(string_at(row, "holder_symbol"), "hog");
    ck_assert_double_eq(number_at(row, "holder"), number_at(row_with(waits, "comm", "hog"), "tid"));
}

static void check_release(const char *runtime)
{
    check_split(runtime);
    check_calls(runtime);
    check_running_threads(runtime);
    const pid_t target = start_python(runtime, "held");
    check_gil(target);
    stop(target);
}

ROOT_AND_USER_TEST(the_distributions_python, NEEDS_FREE_CPU, CONCURRENT)
{
    check_release(NULL);
}

TEST(the_oldest_python, NEEDS_FREE_CPU)
{
    check_release("python-oldest");
}

TEST(the_newest_python, NEEDS_FREE_CPU)
{
    check_release("python-newest");
}

static void check_lock(const char *runtime)
{
    const pid_t target = start_python(runtime, "locked");
    succeed("until grep -qx enter /proc/%d/task/*/comm; do sleep 0.05; done; sleep 0.2", target);
    const json_t *waits = pmutop_total("-p %d --view waits --duration 1", target);
    stop(target);
    ck_assert(json_is_false(json_object_get(row_with(waits, "comm", "enter"), "idle")));
    ck_assert(json_is_true(json_object_get(row_with(waits, "caller", "locked"), "idle")));
    assert_finding(waits, "lock",
                   "^enter waits [0-9]+% of the time for .*enter; its holder is unk");
    ck_assert_uint_eq(json_array_size(json_object_get(waits, "findings")), 1);
}

TEST(a_wait_for_a_lock_is_a_finding_and_one_for_an_event_or_a_queue_is_not)
{
    check_lock(NULL);
    check_lock("python-oldest");
    check_lock("python-newest");
}

TEST(threads_are_found_in_a_pid_namespace)
{
    if (shell("unshare --pid --fork --mount-proc true").status)
        skip("cannot make namespaces here");
    const pid_t parent = start_ready("unshare --pid --fork --kill-child --mount-proc %s",
                                     subject("python-oldest", "held"));
    check_gil((pid_t)strtol(succeed("pgrep -P %d", parent), NULL, 10));
    stop(parent);
}

TEST(scripts_still_get_the_first_event_and_python_comes_last)
{
    const pid_t target = start_python(NULL, "spin");
    const json_t *table = pmutop_total("-p %d -e cpu-clock:u -s event,dso --duration 0.5", target);
    stop(target);
    const json_t *events = json_object_get(table, "events");
    ck_assert_uint_eq(json_array_size(events), 3);
    ck_assert_str_eq(string_at(json_array_get(events, 2), "event"), "python");
    ck_assert_ptr_null(find_row(table, "dso", "subject.py"));
    ck_assert(!strstr(dump(pmutop_total("-- sleep 0.1")), "\"python\""));
}

// With the thread that waits for the GIL, it would count twice as much.
TEST(it_counts_the_cpu_time_that_the_clock_does, NEEDS_FREE_CPU)
{
    const pid_t target = start_python(NULL, "contended");
    const json_t *table = pmutop_total("-p %d -e cpu-clock:u -F 1000 --duration 1.5", target);
    stop(target);
    ck_assert_double_eq_tol(number_at(event_named(table, "python"), "count") /
                                number_at(event_named(table, "cpu-clock:u"), "count"),
                            1, 0.4);
}

TEST(a_python_that_starts_and_forks_later_is_in_the_capture_and_its_exports, NEEDS_FREE_CPU)
{
    succeed("pmutop -o run.pmutop -- sh -c \"sleep 0.2; exec %s\"", subject(NULL, "forked"));
    assert_hottest(pmutop_total("--input run.pmutop --select python --view functions"),
                   "subject.py", method(NULL, "heavy"));
    static const char *const FORMATS[] = {"text", "csv", "folded", "svg", "pprof"};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        succeed("pmutop --input run.pmutop --select python --format %s | gzip -cdf | grep -a heavy",
                FORMATS[i]);
    assert_contains(
        succeed("pmutop --select python --format folded -- %s", subject(NULL, "forked")),
        ";main;forked;split;");
}

TEST(the_screen_selects_it_and_annotates_lines, CONCURRENT)
{
    const pid_t target = start_python(NULL, "split");
    terminal_open(100, 30);
    terminal_run("pmutop -p %d", target);
    terminal_await("heavy.*subject.py|subject.py.*heavy");
    terminal_keys("a");
    terminal_await("for i in range.*count");
    stop(target);
}

TEST(odd_stacks_and_names, NEEDS_FREE_CPU)
{
    static const char *const CASES[][2] = {
        {"deep", "cut off.;(deep;){1021}spin "},
        {"größe_関数_𠀀", ";main;größe_関数_𠀀;spin "},
        {"corrupted", ";corrupted;spin "},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const pid_t target = start_python(NULL, CASES[i][0]);
        write_file("folded", folded(target, 0.4));
        stop(target);
        succeed("grep -qP '%s' folded", CASES[i][1]);
    }
}

TEST(a_freed_code_objects_name_does_not_pass_to_the_next, NEEDS_FREE_CPU)
{
    const pid_t target = start_python(NULL, "regenerated");
    const char *stacks = folded(target, 1);
    stop(target);
    double paired = 0;
    for (int i = 0; i < 10; i++) {
        const double samples = samples_in(stacks, format(";calls_%d;made_%d ", i, i));
        ck_assert_msg(samples > 0, "%s", stacks);
        paired += samples;
    }
    ck_assert_msg(paired == samples_in(stacks, "calls_.;made_"), "%s", stacks);
}

TEST(a_build_that_cannot_be_read_gets_a_note_and_no_event)
{
    python_of(NULL);
    static const char *const CASES[][2] = {
        {"", "older than 3.9"},
        {"int PyCMethod_New = 1; const long Py_Version = 0x036300f0;", "this is 3.99"},
        {"int PyCMethod_New = 1; const long Py_Version = 0x030e00a1;", "a preview of 3.14"},
        {"int PyCMethod_New = 1, PyModule_Create2TraceRefs = 1;", "--with-trace-refs"},
        {"int PyCMethod_New = 1, PyCode_Type = 1; const long Py_Version = 0x030d00f0;"
         "char _PyRuntime[999] = \"xdebugpy        \\1\";",
         "free-threaded"},
        {"int PyCMethod_New = 1, PyCode_Type = 1; const long Py_Version = 0x030d00f0;"
         "char _PyRuntime[999] = \"other\";",
         "not laid out"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        write_file("other.c", format("%s int Py_GetVersion = 1, usleep(int);"
                                     "int main(void) { usleep(300000); }",
                                     CASES[i][0]));
        succeed("gcc -rdynamic other.c -o other");
        const char *table = dump(pmutop_total("-- ./other"));
        assert_contains(table, CASES[i][1]);
        ck_assert(!strstr(table, "\"python\""));
    }
    const json_t *asked = event_named(pmutop_total("--select python -- ./other"), "python");
    ck_assert(json_is_null(json_object_get(asked, "count")));
}

ROOT_AND_USER_TEST(a_denied_read_gets_a_note)
{
    const char *table =
        dump(pmutop_total("--select python --duration 2 -- %s", subject(NULL, "undumpable")));
    ck_assert_msg((strstr(table, "Python functions have no names") != NULL) == (geteuid() != 0),
                  "%s", table);
}
