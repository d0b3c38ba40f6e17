// A driver that we did not write: arm_pmu, over QEMU's PMU with its 7 counters.
#include "tests/guest/guest.h"
#include "tests/support/selftest.h"

GUEST_TEST(instructions_match_the_emulators_clock)
{
    // Under -icount shift=3, an instruction takes 8 ns, and a cycle 1 ns.
    const json_t *total =
        pmutop_total("-e cycles --stat instructions -- counted_work steady 1 0.5");
    assert_within_pct(event_figure(total, "cycles", "count"),
                      8 * event_figure(total, "instructions", "count"), 2);
    assert_within_pct(event_figure(total, "cycles", "count") / 1e9, 0.5, 15);
}

GUEST_TEST(default_events_that_the_pmu_lacks_say_so)
{
    const json_t *total = pmutop_total("-- counted_work steady 1 0.1");
    static const char *const absent[] = {"cache-misses", "branch-misses", "mem-loads"};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        const json_t *event = event_named(total, absent[i]);
        ck_assert_str_eq(string_at(event, "state"), "unavailable");
        ck_assert(is_null_at(event, "count") && *string_at(event, "reason"));
    }
}

GUEST_TEST(a_pinned_event_too_many_is_not_shown_as_zero)
{
    const char *list = "instructions:D";
    for (int i = 1; i < 8; i++)
        list = format("%s,instructions:D", list);
    const json_t *total = pmutop_total("-e cpu-clock --stat %s -- counted_work steady 1 0.3", list);
    size_t uncounted = 0;
    for (size_t i = 1; i <= 8; i++) {
        const json_t *event = json_array_get(json_object_get(total, "events"), i);
        if (is_null_at(event, "count"))
            uncounted += strcmp(string_at(event, "state"), "not-counted") == 0;
        else
            assert_within_pct(number_at(event, "scaled") * 8 / 1e9, 0.3, 25);
    }
    ck_assert_msg(uncounted == 2, "%s", dump(total));
}

// The number of samples in such short spells is erratic on QEMU's PMU, so only the count is held to
// a figure. That is a tenth too low here as a rule, and at times a third; unscaled, it is 1/32.
GUEST_TEST(part_time_counts_of_a_target_that_switches_often_are_scaled_to_its_cycles)
{
    guest_set("perf_event_paranoid", 1);
    guest_drop_root();
    const pid_t pid = start_ready("switcher work");
    const json_t *table = json_array_get(
        pmutop_intervals("-e cycles --overhead 0 -d 1.5 --duration 3 -p %d", pid), 1);
    assert_contains(notes_of(table), "events are on for a few ms at a time");
    const double running = sum_where(table, "cpu_pct", NULL, NULL) / 100 *
                           (number_at(table, "end") - number_at(table, "start"));
    assert_within_pct(event_figure(table, "cycles", "scaled") / 1e9, running, 45);
    ck_assert_double_gt(event_figure(table, "cycles", "samples"), 0);
    stop(pid);
}

GUEST_TEST(stacks_unwind_by_frame_pointer_and_by_dwarf)
{
    static const char *const methods[] = {"fp", "dwarf"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        const json_t *total = pmutop_total(
            "-e cycles:u -F 200 --call-graph %s --view functions -- counted_work steady 1 0.3",
            methods[i]);
        ck_assert_double_gt(number_at(row_with(total, "symbol", "steady"), "total_pct"), 80);
    }
}

GUEST_TEST(a_futex_is_known_by_this_architectures_system_call_number)
{
    const pid_t pid = start_ready("held_lock");
    const json_t *total = pmutop_total("--view waits -p %d --duration 1", pid);
    ck_assert_str_eq(string_at(row_with(total, "reason", "futex"), "object"), "held_mutex");
}

// On one CPU, since QEMU counts the instructions of all CPUs on each.
GUEST_TEST(the_selftest_passes_its_counting_checks)
{
    guest_drop_root();
    const json_t *report = selftest_report("taskset 1", "");
    assert_checks(report, "cpu-clock,page-faults,off-cpu,instructions,multiplexing,cycles", "pass",
                  "");
    assert_checks(report, "l1,l2,l3,ram,latency,false-sharing", "skip", "mem-loads is unavailable");
}
