// Holders, wakers, callers and reasons, through the real kernel. Every scene is set before pmutop
// attaches.
#include "tests/support/usage.h"

#include <unistd.h>

static const json_t *watch(const char *scene, const char *options)
{
    need_perf();
    const pid_t pid = start_ready("%s", scene);
    const json_t *table = pmutop_total("-p %d --view waits --duration 0.5 %s", pid, options);
    stop(pid);
    return table;
}

// The thread's longest row for that reason.
static const json_t *wait_of(const json_t *table, const char *comm, const char *reason)
{
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(table, "rows"), i, row)
        if (!strcmp(string_at(row, "comm"), comm) && !is_null_at(row, "reason") &&
            !strcmp(string_at(row, "reason"), reason))
            return row;
    ck_abort_msg("%s does not wait in %s: %s", comm, reason, dump(json_object_get(table, "rows")));
    return NULL;
}

static bool is_true_at(const json_t *row, const char *name)
{
    ck_assert(json_is_boolean(json_object_get(row, name)));
    return json_is_true(json_object_get(row, name));
}

static void assert_held_by(const json_t *table, const json_t *row, const char *comm)
{
    ck_assert_msg(!is_null_at(row, "holder"), "no holder: %s", dump(row));
    ck_assert_str_eq(string_at(row, "holder_comm"), comm);
    ck_assert_double_eq(number_at(row, "holder"), number_at(row_with(table, "comm", comm), "tid"));
    ck_assert(is_true_at(row, "lock") && !is_true_at(row, "idle"));
}

static void assert_hog_holds(const json_t *table)
{
    const json_t *row = wait_of(table, "clerk", "futex");
    assert_held_by(table, row, "hog");
    ck_assert_str_eq(string_at(row, "caller"), "post_entry");
    ck_assert_str_eq(string_at(row, "holder_symbol"), "rebuild_index");
    ck_assert_str_eq(string_at(row, "holder_reason"), "sleep");
    ck_assert(!is_true_at(row, "deadlock"));
}

ROOT_AND_USER_TEST(each_kind_of_mutex_has_its_holder)
{
    static const char *const kinds[] = {"plain", "recursive", "inheriting", "robust", "shared"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_hog_holds(watch(format("waiter held %s", kinds[i]), ""));
}

TEST(a_rwlock_has_a_holder_only_while_it_is_write_locked)
{
    const json_t *table = watch("waiter held rwlock", "");
    assert_hog_holds(table);
    assert_held_by(table, wait_of(table, "reader", "futex"), "hog");
    const json_t *row = wait_of(watch("waiter held readers", ""), "clerk", "futex");
    ck_assert(is_null_at(row, "holder") && !is_true_at(row, "idle"));
}

TEST(a_running_holder_has_the_function_that_it_runs)
{
    const json_t *row = wait_of(watch("waiter held spinning", "--duration 1"), "clerk", "futex");
    ck_assert_str_eq(string_at(row, "holder_symbol"), "rebuild_index");
    ck_assert(is_null_at(row, "holder_reason"));
}

TEST(an_owner_that_has_exited_and_bytes_that_only_look_like_a_mutex_give_no_holder)
{
    ck_assert(is_null_at(wait_of(watch("waiter held abandoned", ""), "clerk", "futex"), "holder"));
    ck_assert(is_null_at(wait_of(watch("waiter imitation", ""), "clerk", "futex"), "holder"));
}

TEST(a_word_in_the_waiters_own_frame_is_a_condition_unless_it_has_an_owner)
{
    const json_t *table = watch("waiter own-frame", "");
    const json_t *row = wait_of(table, "worker", "futex");
    ck_assert(!is_true_at(row, "lock") && is_true_at(row, "idle"));
    assert_held_by(table, wait_of(table, "clerk", "futex"), "clerk");
}

// The namespace is the workload's own, so no other program can have taken the tid.
ROOT_TEST(a_thread_that_is_given_a_dead_owners_tid_is_not_the_holder)
{
    need_perf();
    const pid_t pid = start_ready("unshare --pid --fork --kill-child waiter held reused");
    const json_t *table =
        pmutop_total("-p $(cat /proc/%d/task/%d/children) --view waits -- sh -c 'touch go; "
                     "until [ -e reused ]; do sleep 0.1; done; sleep 0.5'",
                     pid, pid);
    row_with(table, "comm", "namesake");
    ck_assert(is_null_at(wait_of(table, "clerk", "futex"), "holder"));
}

// Its birth has no record, as for any thread in the moment before that record is read.
ROOT_TEST(nor_is_one_that_is_not_watched)
{
    need_perf();
    const pid_t pid = start_ready("unshare --pid --fork --kill-child waiter held reused");
    const json_t *table = pmutop_total(
        "-t $(grep -lx clerk /proc/$(tr -d ' ' </proc/%d/task/%d/children)/task/*/comm | "
        "cut -d/ -f5) --view waits -- sh -c 'touch go; until [ -e reused ]; do sleep 0.1; done; "
        "sleep 1.5'",
        pid, pid);
    ck_assert(is_null_at(wait_of(table, "clerk", "futex"), "holder"));
}

ROOT_TEST(a_holder_in_a_pid_namespace_goes_by_our_tid_for_it)
{
    need_perf();
    const pid_t pid = start_ready("unshare --pid --fork --kill-child waiter held");
    assert_hog_holds(
        pmutop_total("-p $(cat /proc/%d/task/%d/children) --view waits --duration 0.5", pid, pid));
}

ROOT_AND_USER_TEST(only_the_threads_in_a_cycle_are_deadlocked)
{
    const json_t *table = watch("waiter deadlock", "");
    const json_t *alice = wait_of(table, "alice", "futex"), *bob = wait_of(table, "bob", "futex");
    assert_held_by(table, alice, "bob");
    assert_held_by(table, bob, "alice");
    ck_assert_str_eq(string_at(alice, "caller"), "credit");
    ck_assert_str_eq(string_at(alice, "holder_symbol"), "debit");
    ck_assert_str_eq(string_at(alice, "holder_object"), "ledger_lock");
    ck_assert(is_true_at(alice, "deadlock") && is_true_at(bob, "deadlock"));
    assert_held_by(table, wait_of(table, "clerk", "futex"), "alice");
    ck_assert(!is_true_at(wait_of(table, "clerk", "futex"), "deadlock"));
    ck_assert(is_true_at(wait_of(watch("held_lock", ""), "held_lock", "futex"), "deadlock"));
}

TEST(a_cycle_that_closes_later_is_found_by_its_first_waiter_too)
{
    need_perf();
    const json_t *table = watch("waiter deadlock late", "--duration 1.5");
    ck_assert(is_true_at(wait_of(table, "bob", "futex"), "deadlock"));
    ck_assert(is_true_at(wait_of(table, "alice", "futex"), "deadlock"));
}

TEST(threads_that_take_turns_are_not_deadlocked)
{
    const json_t *table = watch("waiter turns", "--duration 1");
    size_t i, held = 0;
    const json_t *row;
    json_array_foreach (json_object_get(table, "rows"), i, row) {
        ck_assert(!is_true_at(row, "deadlock"));
        ck_assert(is_null_at(row, "holder") || number_at(row, "holder") != number_at(row, "tid"));
        held += !is_null_at(row, "holder");
    }
    ck_assert_uint_gt(held, 0);
}

ROOT_AND_USER_TEST(a_file_lock_is_held_by_the_process_whose_lock_is_in_the_way)
{
    static const char *const kinds[] = {"flock", "posix", "ofd", "lockf", "from-end"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const json_t *table = watch(format("waiter file-lock %s", kinds[i]), "--duration 1");
        const json_t *row = wait_of(table, "second", "file-lock");
        assert_held_by(table, row, "keeper");
        assert_contains(string_at(row, "object"), "/state.lock");
        ck_assert_str_eq(string_at(row, "caller"), "lock_bytes");
        unlink("state.lock");
    }
}

TEST(a_range_from_the_end_of_a_file_has_no_holder_where_several_could_be)
{
    const json_t *table = watch("waiter file-lock from-end-crowded", "--duration 1");
    ck_assert(is_null_at(wait_of(table, "second", "file-lock"), "holder"));
}

TEST(a_file_lock_whose_taker_has_exited_is_held_by_its_heir)
{
    const json_t *row =
        wait_of(watch("waiter file-lock inherited", "--duration 1"), "second", "file-lock");
    ck_assert_str_eq(string_at(row, "holder_comm"), "heir");
    ck_assert_str_eq(string_at(row, "holder_symbol"), "rebuild_index");
}

USER_TEST(the_list_of_all_locks_is_read_only_for_a_wait_that_lasts)
{
    need_perf();
    const pid_t pid = start_ready("waiter file-lock hidden");
    const json_t *table = pmutop_total("-p %d --no-inherit --view waits --duration 0.3", pid);
    ck_assert(table_seconds(table) > 0.7 ||
              is_null_at(wait_of(table, "second", "file-lock"), "holder"));
    table = pmutop_total("-p %d --no-inherit --view waits --duration 3", pid);
    ck_assert_str_eq(string_at(wait_of(table, "second", "file-lock"), "holder_comm"), "keeper");
}

TEST(a_process_with_both_ends_of_a_pipe_does_not_wait_for_a_child_that_inherited_one)
{
    const json_t *table = watch("waiter peer own", "--duration 1");
    ck_assert(is_null_at(wait_of(table, "reader", "read"), "waker"));
}

USER_TEST(of_several_processes_with_the_other_end_the_waker_is_the_one_that_writes)
{
    const json_t *table = watch("troubled inherited healthy", "--duration 2");
    ck_assert_str_eq(string_at(wait_of(table, "consumer", "read"), "waker_comm"), "producer");
}

USER_TEST(while_none_of_them_writes_it_is_only_a_child_that_has_it_as_standard_output)
{
    const json_t *table = watch("waiter peer inherited", "--duration 1");
    ck_assert(is_null_at(wait_of(table, "reader", "read"), "waker"));
    table = watch("waiter peer shell", "--duration 1");
    ck_assert_str_eq(string_at(wait_of(table, "reader", "read"), "waker_comm"), "child");
}

ROOT_AND_USER_TEST(a_pipe_or_socket_has_the_process_at_its_other_end)
{
    static const char *const ways[][3] = {{"pipe", "read", "pipe:["},
                                          {"socket", "read", "socket:["},
                                          {"poll", "poll", "pipe:["},
                                          {"select", "poll", "pipe:["},
                                          {"epoll", "poll", "pipe:["}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const json_t *table = watch(format("waiter peer %s", ways[i][0]), "--duration 1");
        const json_t *row = wait_of(table, "reader", ways[i][1]);
        assert_contains(string_at(row, "object"), ways[i][2]);
        ck_assert_str_eq(string_at(row, "waker_comm"), "feeder");
        ck_assert_double_eq(number_at(row, "waker"),
                            number_at(row_with(table, "comm", "feeder"), "pid"));
    }
}

ROOT_TEST(a_starved_consumer_has_its_producer_for_a_waker)
{
    const json_t *table = watch("waiter starved", "--duration 1.5");
    const json_t *row = wait_of(table, "consumer", "futex");
    ck_assert_str_eq(string_at(row, "waker_comm"), "producer");
    ck_assert_str_eq(string_at(row, "caller"), "take_job");
    ck_assert(is_null_at(row, "holder") && !is_true_at(row, "idle"));
}

ROOT_TEST(wakers_are_still_sampled_after_their_allowance_has_run_out, NEEDS_FREE_CPU)
{
    need_perf();
    const json_t *intervals =
        pmutop_intervals("-p %d --view waits --overhead off -d 0.7 --duration 2.1",
                         start_ready("waiter starved fast"));
    if (strstr(notes_of(json_array_get(intervals, 0)), "who ends a futex wait is unknown"))
        skip("wake-ups cannot be sampled here");
    ck_assert_str_eq(
        string_at(wait_of(json_array_get(intervals, 2), "consumer", "futex"), "waker_comm"),
        "producer");
}

USER_TEST(without_privilege_a_note_says_what_the_waker_takes)
{
    const json_t *table = watch("waiter starved", "--duration 1.5");
    if (!is_null_at(wait_of(table, "consumer", "futex"), "waker"))
        skip("this user may open tracepoints");
    assert_contains(dump(json_object_get(table, "notes")), "who ends a futex wait is unknown");
}

ROOT_TEST(a_timer_is_no_waker)
{
    ck_assert(is_null_at(wait_of(watch("waiter journal brief", "--overhead off"), "writer", "poll"),
                         "waker"));
}

TEST(idle_workers_come_last_in_text_and_keep_their_place_in_json)
{
    need_perf();
    const pid_t pid = start_ready("waiter pool");
    const json_t *table = pmutop_total("-p %d --view waits --duration 0.3", pid);
    ck_assert(is_true_at(wait_of(table, "worker", "futex"), "idle"));
    ck_assert(!is_true_at(wait_of(table, "hog", "sleep"), "idle"));
    ck_assert(is_true_at(json_array_get(json_object_get(table, "rows"), 0), "idle"));
    const char *text = strstr(
        shell("pmutop -p %d --view waits --duration 0.3 --stdio --total", pid).out, "REASON");
    ck_assert(strstr(text, "clerk") && strstr(text, "clerk") < strstr(text, "worker"));
}

ROOT_AND_USER_TEST(one_stall_among_thousands_of_waits_is_the_longest, NEEDS_FREE_CPU)
{
    static const struct {
        const char *budget;
        double tolerance;
    } runs[] = {{"off", 0.01}, {"0.1", 0.06}};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        const json_t *table =
            watch("waiter stall",
                  format("--duration 60 -d 0.3 --overhead %s -- sh -c 'sleep 0.7; touch go; "
                         "until [ -s stall ]; do sleep 0.1; done; sleep 0.2; mv stall took'",
                         runs[i].budget));
        const json_t *row = wait_of(table, "server", "sleep");
        ck_assert_double_gt(number_at(row, "samples"), 100);
        ck_assert_double_eq_tol(number_at(row, "longest"), atof(read_file("took")),
                                runs[i].tolerance);
    }
}

TEST(short_waits_between_long_polls_have_their_own_reason, NEEDS_FREE_CPU)
{
    const json_t *table = watch("waiter journal brief", "--duration 1.5");
    const double polls = number_at(wait_of(table, "writer", "poll"), "samples");
    ck_assert_double_eq_tol(number_at(wait_of(table, "writer", "sleep"), "samples"), polls,
                            polls / 3);
}

TEST(direct_reads_and_newer_calls_have_their_reasons)
{
    const json_t *table = watch("waiter calls", "--duration 1");
    // Each thread ends at once where the kernel or the file system lacks its call.
    if (find_row(table, "comm", "several"))
        ck_assert_str_eq(string_at(wait_of(table, "several", "futex"), "object"), "index_lock");
    if (find_row(table, "comm", "ring"))
        ck_assert_str_eq(string_at(wait_of(table, "ring", "io-uring"), "caller"), "wait_on_ring");
    ck_assert_msg(!find_row(table, "reason", "read") && !find_row(table, "reason", "other"), "%s",
                  dump(table));
}

TEST(callers_are_found_in_code_of_any_build)
{
    need_program("cc");
    static const char *const builds[] = {"-O2 -fomit-frame-pointer", "-O0", "-O2 -static"};
    write_file(
        "chain.c",
        "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n#include <sys/prctl.h>\n"
        "#define KEEP __attribute__((noinline))\n"
        "KEEP int __library_wait(int n) { volatile char *room = alloca(n); room[0] = 1; return "
        "sleep(99) + room[0]; }\n"
        "KEEP int await_reply(int n) { volatile char room[5000]; room[n] = 1; return "
        "__library_wait(n) + room[n]; }\n"
        "int main(int n, char **v) { prctl(PR_SET_PTRACER, -1L); puts(\"ready\"); fflush(stdout); "
        "return await_reply(n * 200) + 1; }\n");
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        ck_assert_int_eq(shell("cc %s -o chain chain.c", builds[i]).status, 0);
        ck_assert_str_eq(string_at(wait_of(watch("./chain", ""), "chain", "sleep"), "caller"),
                         "await_reply");
    }
}

#ifdef __x86_64__
TEST(what_only_looks_like_a_frame_gives_no_caller)
{
    need_program("cc");
    write_file("decoy.c", "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
                          "#include <sys/prctl.h>\n"
                          "void bystander(void) { puts(\"ready\"); fflush(stdout); }\n"
                          "int __library_wait(int n) { char **room = alloca(n * 8);\n"
                          "for (int i = 0; i < n; i++) room[i] = 0;\n"
                          "room[40] = (char *)&room[60]; room[41] = (char *)bystander + 9;\n"
                          "return pause() + !room[0]; }\n"
                          "int main(int n, char **v) { prctl(PR_SET_PTRACER, -1L); bystander();\n"
                          "return __library_wait(n * 100); }\n");
    ck_assert_int_eq(shell("cc -O0 -o decoy decoy.c").status, 0);
    const json_t *row = wait_of(watch("./decoy", ""), "decoy", "sleep");
    ck_assert_msg(is_null_at(row, "caller") || !strcmp(string_at(row, "caller"), "main"), "%s",
                  dump(row));
}
#endif

TEST(a_holder_survives_merging_and_a_capture)
{
    need_perf();
    const pid_t pid = start_ready("waiter held");
    ck_assert_int_eq(shell("pmutop -p %d -d 0.01 --duration 0.5 -o held.pmutop", pid).status, 0);
    stop(pid);
    const json_t *table = pmutop_total("--input held.pmutop --view waits");
    assert_hog_holds(table);
    ck_assert_double_eq_tol(number_at(wait_of(table, "clerk", "futex"), "longest"),
                            table_seconds(table), 0.001);
}

TEST(a_holders_name_stays_text)
{
    need_perf();
    const pid_t pid = start_ready("waiter held hostile");
    const char *text = shell("pmutop -p %d --view waits --duration 0.3 --stdio --total", pid).out;
    assert_contains(text, "held by \\x1b[2J\\x0a");
    assert_lacks(text, "\033");
    assert_contains(
        string_at(row_with(pmutop_total("-p %d --view waits --duration 0.3", pid), "comm", "clerk"),
                  "holder_comm"),
        "\033[2J");
}
