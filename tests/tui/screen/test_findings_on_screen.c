// With nothing but a pid, the first screen names the cause, and F leads to the rows.
#include "tests/support/terminal.h"

static void watch(const char *arguments)
{
    need_perf();
    const pid_t pid = start_ready("troubled %s", arguments);
    terminal_open(80, 24);
    terminal_run("pmutop -p %d", pid);
}

TEST(a_deadlock_is_under_the_header_and_whole_in_the_list, CONCURRENT)
{
    watch("deadlock");
    terminal_await("^ F Deadlock: teller waits in lock_both for audit_lock, held by auditor");
    terminal_keys("F");
    terminal_await("auditor, which waits in lock_both for ledger_lock");
    terminal_await("RSS [0-9.]+M .*█");
    terminal_keys("Enter");
    terminal_await_gone("Findings in");
    terminal_await("\\[Waits\\]");
    terminal_close();
}

TEST(growth_leads_to_the_page_faults, CONCURRENT)
{
    watch("leak");
    terminal_await("^ F (1/2|.*memory has grown)");
    terminal_keys("F");
    terminal_await("memory-growth +troubled's memory has grown");
    terminal_click("memory-growth");
    terminal_await("pid [0-9]+ .*page-faults");
    terminal_await("memset");
    terminal_close();
}

TEST(a_healthy_program_has_none_and_any_key_closes_the_list, CONCURRENT)
{
    watch("pool");
    terminal_await("^ F no findings( |$)");
    terminal_keys("F");
    terminal_await("None\\.");
    terminal_keys("Enter");
    terminal_await_gone("None\\.");
    terminal_close();
}

TEST(a_name_from_the_target_stays_text_in_the_line_and_in_the_list)
{
    need_perf();
    const pid_t pid = start_ready("waiter held hostile");
    terminal_open(120, 24);
    terminal_run("pmutop -p %d", pid);
    terminal_await("^ F .*held by \\\\x1b\\[2J\\\\x0a\"=,\\\\xff in ");
    terminal_keys("F");
    terminal_await("lock +clerk waits .*held by \\\\x1b\\[2J\\\\x0a\"=,\\\\xff in ");
    terminal_close();
}

USER_TEST(a_starved_thread_whose_waker_is_hidden_gets_the_right_that_is_lacking, NEEDS_FREE_CPU)
{
    if (strtol(read_file("/proc/sys/kernel/perf_event_paranoid"), NULL, 10) < 1)
        skip("any user may watch whole CPUs here");
    watch("neighbour");
    terminal_await("^ F producer uses .* wakers need CAP_PERFMON");
    terminal_keys("F");
    terminal_await("Some may be hidden: who ends a wait on a pipe or socket is unknown");
    terminal_close();
}
