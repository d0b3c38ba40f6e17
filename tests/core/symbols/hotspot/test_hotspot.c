// A running JVM that was given no flag for profiling. Its other flags only pin down what the
// compilers do, so that the right answer is known.
#include "tests/support/findings.h"
#include "tests/support/names.h"

#include <errno.h>
#include <sys/syscall.h>

#define PINNED                                           \
    "-Xbatch -XX:-UsePerfData -XX:CompileCommand=quiet " \
    "'-XX:CompileCommand=dontinline,Subject::*' "        \
    "-XX:CompileCommand=exclude,Subject::interpreted"

static pid_t start_java(const char *runtime, const char *flags, const char *argument)
{
    need_perf();
    need_program("javac");
    const char *java = runtime ? runtime_program(runtime, "java") : "java";
    succeed("javac -J-XX:TieredStopAtLevel=1 --release 11 -d . '%s'",
            staged("fixtures/names/Subject.java"));
    return start_ready("'%s' " PINNED " %s Subject %s", java, flags, argument);
}

static void check_split(pid_t target)
{
    const json_t *table = profile(format("-p %d -F 4000 --duration 2", target));
    assert_hottest(table, "[JIT]", "Subject.heavy");
    row_with(table, "signature", "Subject.heavy(long)");
    const double heavy = number_at(row_with(table, "symbol", "Subject.heavy"), "samples");
    const double light = number_at(row_with(table, "symbol", "Subject.light"), "samples");
    ck_assert_double_eq_tol(100 * heavy / (heavy + light), 75, 5);
}

static double stacks_with(const char *pattern)
{
    return strtod(succeed("awk '/%s/ { n += $NF } END { print n + 0 }' folded", pattern), NULL);
}

static void check_stacks(pid_t target, const char *leaf)
{
#ifdef __x86_64__
    write_file("folded", succeed("pmutop -p %d -e cpu-clock:u -F 2000 -g --duration 1 "
                                 "--format folded",
                                 target));
    const double all = stacks_with(format(";Subject.(%s) ", leaf));
    const double whole = stacks_with(
        format("JavaMain;.*;Subject.main;Subject.interpreted;Subject.inner;Subject.(%s) ", leaf));
    const double cut = stacks_with(format(";.cut off.;(Subject.inner;)?Subject.(%s) ", leaf));
    ck_assert_msg(all > 30 && whole > 0.97 * all && whole + cut == all, "%g, %g of %g:\n%.3000s",
                  whole, cut, all, read_file("folded"));
#endif
}

static void check_release(const char *runtime)
{
    pid_t target = start_java(runtime, "", "split");
    check_split(target);
    check_stacks(target, "heavy|light");
    stop(target);
    target = start_java(runtime, "", "calls");
    check_stacks(target, "tiny");
    stop(target);
}

ROOT_AND_USER_TEST(the_distributions_java, NEEDS_FREE_CPU, CONCURRENT)
{
    check_release(NULL);
}

TEST(the_oldest_java, NEEDS_FREE_CPU)
{
    check_release("java-oldest");
}

TEST(the_newest_java, NEEDS_FREE_CPU)
{
    check_release("java-newest");
}

TEST(stacks_pass_through_the_quick_compilers_frames, NEEDS_FREE_CPU)
{
    const pid_t target = start_java(NULL, "-XX:TieredStopAtLevel=1", "calls");
    check_stacks(target, "tiny");
    stop(target);
}

TEST(the_interpreter_is_named_and_so_is_the_method_that_it_runs, NEEDS_FREE_CPU)
{
    const pid_t target = start_java(NULL, "-Xint", "calls");
    assert_hottest(profile(format("-p %d --duration 0.5", target)), "[JIT]", "Interpreter");
#ifdef __x86_64__
    succeed("pmutop -p %d -e cpu-clock:u --call-graph dwarf --duration 1 -o run.pmutop", target);
    stop(target);
    assert_contains(succeed("pmutop --input run.pmutop --format folded"),
                    ";Subject.main;Subject.interpreted;Subject.inner;Subject.tiny;Interpreter ");
#endif
}

TEST(names_stay_right_as_code_is_freed_and_its_place_is_used_again)
{
    need_program("javac");
    for (int i = 0; i < 3; i++)
        write_file(format("churn/Churn%d.java", i),
                   format("public class Churn%d { static long n; public static void run() {\n"
                          "    for (int i = 0; i < 999; i++) n = n * 31 + (n >>> 7) + i; } }\n",
                          i));
    succeed("javac -J-XX:TieredStopAtLevel=1 --release 11 churn/*.java");
    // Inlined into its caller, the method would get too few samples for two to share an address.
    const pid_t target = start_java(
        "java-newest",
        "-XX:-TieredCompilation -XX:+UseSerialGC '-XX:CompileCommand=dontinline,Churn*::run'",
        "churn");
    const json_t *table = pmutop_total("-p %d -e cpu-clock:u -s comm,symbol,ip", target);
    stop(target);
    const json_t *row;
    size_t index;
    json_t *owners = json_object();
    bool reused = false;
    json_array_foreach (json_object_get(table, "rows"), index, row) {
        const char *symbol = json_string_value(json_object_get(row, "symbol"));
        if (!symbol || strncmp(symbol, "Churn", 5) != 0)
            continue;
        ck_assert_str_eq(symbol, format("%s.run", string_at(row, "comm")));
        const char *owner = json_string_value(json_object_get(owners, string_at(row, "ip")));
        reused |= owner && strcmp(owner, symbol) != 0;
        json_object_set_new(owners, string_at(row, "ip"), json_string(symbol));
    }
    json_decref(owners);
    ck_assert_msg(reused, "no address had two names: %s", dump(table));
}

#ifdef __x86_64__
static void check_monitor(const char *runtime, const char *flags)
{
    const pid_t target = start_java(runtime, flags, "locked");
    const json_t *table = pmutop_total("-p %d --duration 1", target);
    stop(target);
    assert_finding(table, "lock", "^2 pool-1 threads wait .* for a lock in Subject.pay;");
}

TEST(a_monitors_caller_is_the_method_and_not_the_stub_that_it_calls)
{
    check_monitor(NULL, "-XX:TieredStopAtLevel=1");
    check_monitor("java-oldest", "");
    check_monitor("java-newest", "");
}

// The quick compiler leaves an older frame's address in rbp, which would lead past the callers.
TEST(stacks_are_cut_where_the_jvms_memory_cannot_be_read)
{
    const pid_t target = start_java(NULL, "-XX:TieredStopAtLevel=1", "split");
    const struct outcome outcome = shell(
        "DENIED_CALL=%d deny_perf %d pmutop -p %d -e cpu-clock:u -g --duration 0.5 --format folded",
        SYS_process_vm_readv, EPERM, target);
    stop(target);
    write_file("folded", succeeded(outcome));
    assert_contains(outcome.err, "Java's code is named by reading its memory");
    const double all = stacks_with(";.JIT. ");
    ck_assert_msg(all > 0 && stacks_with(";.cut off.;.JIT. ") == all, "%.3000s",
                  read_file("folded"));
}
#endif

// What answers to the library's name exports no table.
TEST(an_unknown_jvm_gets_a_note_and_no_name)
{
    succeed("echo 'int nothing;' | gcc -shared -xc - -o libjvm.so");
    build_subject("gcc", "generator.c", "generator");
    const json_t *table = profile("-- env LD_PRELOAD=./libjvm.so ./generator nothing");
    assert_contains(dump(json_object_get(table, "notes")), "not laid out as in HotSpot");
}
