// The Top-down view on the screen, on the real kernel. The PMU is a sysfs folder whose four events
// are task-clock, at different scales.
#include "tests/support/event_fixture.h"
#include "tests/support/terminal.h"

#include <sched.h>
#include <sys/mount.h>

static void mount_clock_as_pmu(const char *bad_speculation, const char *backend)
{
    const char *const scales[][2] = {
        {"retiring", "1"}, {"bad-spec", bad_speculation}, {"fe-bound", "3"}, {"be-bound", backend}};
    fixture_pmu("cpu", PERF_TYPE_SOFTWARE, "format/event config:0-7", "events/mem-loads event=9",
                NULL);
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        fixture_pmu("cpu", PERF_TYPE_SOFTWARE, format("events/topdown-%s event=1", scales[i][0]),
                    format("events/topdown-%s.scale %s", scales[i][0], scales[i][1]), NULL);
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount(FIXTURE_DEVICES, "/" FIXTURE_DEVICES, NULL, MS_BIND, NULL) != 0)
        skip("cannot make namespaces here");
}

TEST(opening_the_view_counts_and_enter_leads_to_the_code, CONCURRENT)
{
    need_perf();
    mount_clock_as_pmu("0.5", "0.5");
    const pid_t pid = start_ready("two_mixes 30");
    terminal_open(80, 24);
    terminal_run("pmutop -e cpu-clock -d 0.2 -p %d", pid);
    terminal_await("topdown off");
    terminal_keys("o");
    terminal_await("chaser .* 20\\.0 +10\\.0 +60\\.0 +10\\.0 +(█)+(▚)+(▒)+(░)+ .*front end");
    terminal_await("60% of [a-z_]+'s slots wait for instructions");
    terminal_keys("3");
    terminal_await("topdown off");
    terminal_keys("Enter Enter");
    terminal_await("\\[Functions\\]");
    stop(pid);
}

TEST(bad_speculation_leads_to_the_branches_and_starts_recording_them)
{
    need_perf();
    mount_clock_as_pmu("9", "0.5");
    const pid_t pid = start_ready("two_mixes 30");
    terminal_open(120, 24);
    terminal_run("pmutop -e cpu-clock -d 0.2 -p %d --topdown", pid);
    terminal_await("Branches \\(key J\\) shows where");
    terminal_keys("Enter Enter");
    terminal_await("cpu-clock has no branch stacks");
    stop(pid);
}

TEST(in_a_capture_the_memory_view_says_that_its_event_was_off)
{
    need_perf();
    mount_clock_as_pmu("0.5", "9");
    ck_assert_int_eq(shell("pmutop --topdown -o run.pmutop -- two_mixes 0.3").status, 0);
    terminal_open(120, 24);
    terminal_run("pmutop --view topdown run.pmutop");
    terminal_await("Memory \\(key M\\) shows where");
    terminal_keys("Enter");
    assert_contains(terminal_await("mem-loads was off while this was measured"), "[Memory]");
}
