// Using the screen, in a real terminal, on a real process.
#include "tests/support/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FUNCTION_ROW(name) "[0-9] .*screen_subject +" name

static pid_t subject, monitor;

static void watch_subject(int columns, int rows, const char *options)
{
    need_perf();
    terminal_open(columns, rows);
    subject = start_ready("screen_subject");
    monitor = terminal_run("pmutop -e cpu-clock -d 0.2 %s -p %d", options, subject);
    terminal_await("alpha .*before_switch");
}

static void quit(void)
{
    terminal_keys("q");
    ck_assert_int_eq(terminal_status(), 0);
    terminal_close();
}

static const char *only_snapshot(void)
{
    const struct outcome listing = shell("ls pmutop-%d-*.txt", subject);
    ck_assert_msg(listing.status == 0 && strchr(listing.out, '\n')[1] == 0, "%s", listing.out);
    return format("%.*s", (int)strlen(listing.out) - 1, listing.out);
}

// Every number on the screen's line is on the file's.
static void assert_same_figures(const char *screen, const char *file, const char *expression)
{
    const char *shown = matching_line(screen, expression), *saved = matching_line(file, expression);
    ck_assert_msg(shown && saved, "/%s/ is not in both:\n%s\n%s", expression, screen, file);
    int figures = 0;
    for (const char *at = shown; *(at += strcspn(at, "0123456789")); figures++) {
        const int length = (int)strspn(at, "0123456789.,");
        assert_contains(saved, format("%.*s", length, at));
        at += length;
    }
    ck_assert_int_ge(figures, 2);
}

ROOT_AND_USER_TEST(a_process_is_watched_toggled_saved_and_outlived, CONCURRENT)
{
    watch_subject(80, 24, "");
    terminal_await("pmutop .*running.* 4 threads +CPU [0-9]+%");
    terminal_await("lost 0");
    terminal_keys("1");
    terminal_await("1 cpu-clock off");
    terminal_await("samples 0 ");
    terminal_keys("1");
    terminal_await("1 cpu-clock +[0-9.]+ CPUs");
    terminal_await(FUNCTION_ROW("before_switch"));

    terminal_keys("w f s");
    const char *screen = terminal_await("saved pmutop-");
    assert_contains(screen, "frozen");
    const char *file = read_file(only_snapshot());
    assert_same_figures(screen, file, FUNCTION_ROW("before_switch"));
    assert_same_figures(screen, file, FUNCTION_ROW("steady_work"));
    assert_same_figures(screen, file, "[0-9] +alpha ");

    terminal_keys("f w w w");
    terminal_await("running");
    stop(subject);
    terminal_await("exited");
    terminal_await(FUNCTION_ROW("before_switch"));
    quit();
}

ROOT_AND_USER_TEST(a_new_hot_function_comes_to_the_top_and_history_has_the_old, CONCURRENT)
{
    watch_subject(160, 50, "");
    terminal_keys("Enter");
    terminal_await("> .*" FUNCTION_ROW("before_switch"));
    // The old function must have had a whole interval to itself.
    terminal_await("Timeline.* of [1-9]");
    kill(subject, SIGUSR1);
    terminal_await("> .*" FUNCTION_ROW("after_switch"));
    // Nothing decays: once an interval has passed, the old function has no share at all.
    terminal_await_gone("[1-9][0-9.]* .*[1-9][0-9]* +screen_subject +before_switch");
    for (int steps = 0; !matching_line(terminal_text(), "> .*before_switch"); steps++) {
        ck_assert_int_lt(steps, 1000);
        terminal_keys("[");
    }
    terminal_await("frozen +-[0-9]");
    terminal_keys("f");
    terminal_await("> .*" FUNCTION_ROW("after_switch"));
    quit();
}

USER_TEST(a_thread_filters_the_view_and_zooms_come_back, CONCURRENT)
{
    watch_subject(120, 40, "");
    terminal_await(FUNCTION_ROW("steady_work"));
    // In order of name, the row cannot move between being found and being clicked.
    terminal_type("<");
    terminal_await("NAME▴");
    terminal_click("beta");
    terminal_await("> +[0-9]+ +beta");
    assert_contains(terminal_await_gone(FUNCTION_ROW("before_switch")), "steady_work");
    terminal_keys("Enter Enter");
    terminal_await("beta.* › .*steady_work");
    terminal_keys("Escape");
    terminal_await("> .*" FUNCTION_ROW("steady_work"));
    terminal_keys("Escape Escape");
    terminal_await(FUNCTION_ROW("before_switch"));

    terminal_keys("/ S T E A D Y Enter");
    assert_contains(terminal_await_gone(FUNCTION_ROW("before_switch")), "/STEADY");
    terminal_keys("Escape / n a p p e r Enter");
    assert_contains(terminal_await_gone("[0-9] +alpha "), "napper");
    terminal_keys("Escape");
    terminal_await("[0-9] +alpha ");
    terminal_click("Waits");
    terminal_await("\\[Waits\\]");
    terminal_await("napper .*sleep");
    quit();
}

USER_TEST(stacks_show_as_a_tree_a_flame_graph_and_annotated_source, CONCURRENT)
{
    watch_subject(120, 40, "-g --view callers");
    terminal_await("beta .*steady_work");
    terminal_keys("w f -");
    terminal_await("> .*▸ ");
    terminal_keys("+");
    terminal_await("> .*▾ ");
    terminal_keys("c");
    terminal_await("│ ▾ alpha_loop");
    terminal_click("alpha_loop");
    terminal_keys("Down");
    terminal_await("> .*before_switch");
    terminal_keys("a");
    terminal_await("› .*before_switch");
    terminal_await("> +[1-9][0-9.]+ ");
    terminal_keys("q");
    terminal_await_gone("› .*before_switch");
    terminal_keys("Right");
    terminal_await("▏before_switch .*▏steady_work");
    terminal_keys("/ s t e a d y Enter n");
    terminal_await("[0-9]% .*steady_work .*matches [1-9]");
    terminal_keys("Enter");
    terminal_await_gone("▏before_switch");
    quit();
}

USER_TEST(saving_asks_before_it_overwrites_and_shows_failures, CONCURRENT)
{
    watch_subject(80, 30, "");
    write_file("kept.json", "precious");
    terminal_keys("S");
    assert_contains(terminal_await("Save as: pmutop-"), ".txt .json .csv .folded .svg");
    terminal_type("\025kept.json\n");
    terminal_await("kept.json exists");
    terminal_keys("n");
    terminal_await("not saved");
    ck_assert_str_eq(read_file("kept.json"), "precious");
    terminal_type("S\025kept.json\ny");
    terminal_await("^ saved kept.json");
    ck_assert_str_eq(string_at(json_array_get(parse_lines(read_file("kept.json")), 0), "view"),
                     "functions");
    terminal_type("S\025missing/view.csv\n");
    terminal_await("not saved: .*missing");
    terminal_type("S\025view.xyz\n");
    terminal_await("not saved: .*view.xyz");
    kill(monitor, SIGUSR1);
    terminal_await("saved pmutop-");
    assert_contains(read_file(only_snapshot()), "alpha");
    quit();
}

USER_TEST(events_are_added_and_removed_while_running, CONCURRENT)
{
    watch_subject(100, 30, "");
    terminal_type("eno-such-event\n");
    terminal_await("unknown event.*no-such-event|no-such-event.*unknown");
    terminal_type("\025minor-f");
    terminal_await("> +minor-faults");
    terminal_keys("Enter");
    terminal_await("[0-9] minor-faults +[0-9.]+k?/s");
    terminal_type("etask-clock:u\n");
    terminal_await("[0-9] task-clock:u +[0-9]");
    const char *last = matching_line(terminal_text(), "task-clock:u");
    const char key = strstr(last, " task-clock:u")[-1];
    terminal_keys("e Enter");
    terminal_type("eminor-faults\n");
    assert_contains(terminal_await(">[0-9] minor-faults"), "1 cpu-clock");
    terminal_type("eminor-faults");
    terminal_keys("DC");
    terminal_await("removed minor-faults");
    assert_contains(terminal_await_gone("[0-9] minor-faults"), format("%c task-clock:u", key));
    terminal_type(format("%c", key));
    terminal_await("turned off task-clock:u");
    terminal_type("emajor-faults\n");
    terminal_await(format("%c major-faults", key - 1));
    quit();
}

USER_TEST(an_unavailable_event_says_why, CONCURRENT)
{
    need_perf();
    subject = start_ready("screen_subject");
    const json_t *loads = event_named(pmutop_total("--duration 0.05 -p %d", subject), "mem-loads");
    if (strcmp(string_at(loads, "state"), "unavailable") != 0)
        skip("this machine has mem-loads");
    terminal_open(80, 24);
    terminal_run("pmutop -p %d", subject);
    terminal_await(" [2-5][-,][-,0-9]+ n/a");
    terminal_keys("5");
    assert_contains(terminal_await("mem-loads is unavailable"),
                    format("%.25s", string_at(loads, "reason")));
    terminal_keys("!");
    terminal_await("Events that are not counting");
    terminal_keys("Escape");
    quit();
}

USER_TEST(without_a_target_a_process_is_picked, CONCURRENT)
{
    need_perf();
    if (shell("pmutop -a --duration 0.01").status == 0)
        skip("this user may watch the whole system");
    terminal_open(80, 24);
    subject = start_ready("screen_subject");
    terminal_run("pmutop");
    terminal_await("Pick a process");
    terminal_type(format("%d", subject));
    terminal_await(format("> +%d .* 4 +screen_subject", subject));
    terminal_keys("Enter");
    terminal_await("alpha .*before_switch");
    quit();
}

ROOT_AND_USER_TEST(a_key_switches_to_another_process, CONCURRENT)
{
    watch_subject(80, 24, "");
    const pid_t other = start_ready("screen_subject");
    terminal_keys("p");
    terminal_await("Pick a process");
    terminal_keys("q");
    terminal_await(format("pmutop +%d ", subject));
    terminal_type(format("p%d", other));
    terminal_await(format("> +%d .* 4 +screen_subject", other));
    terminal_keys("Enter");
    terminal_await(format("pmutop +%d ", other));
    terminal_await("alpha .*before_switch");
    quit();
}

USER_TEST(a_zoom_is_saved_with_the_screens_shares_in_text_but_not_in_json, CONCURRENT)
{
    watch_subject(120, 40, "");
    terminal_await(FUNCTION_ROW("steady_work"));
    terminal_type("f/steady_work\n\n\n");
    terminal_await("steady_work .*shares of this");
    terminal_type("S\025zoom.json\ns");
    terminal_await("saved pmutop-");
    assert_contains(read_file(only_snapshot()), "shares are of this");
    const json_t *table = json_array_get(parse_lines(read_file("zoom.json")), 0);
    const json_t *rows = json_object_get(table, "rows");
    double percent = 0;
    for (size_t row = 0; row < json_array_size(rows); row++)
        percent += number_at(json_array_get(rows, row), "percent");
    ck_assert(percent > 0 && percent < 99);
    assert_lacks(string_at(table, "filter"), "shares");
    quit();
}

TEST(a_contended_line_is_a_few_keys_from_a_recording_on_stdin, CONCURRENT)
{
    const char *folder = getenv("PMUTOP_RECORDINGS");
    if (!folder)
        skip("PMUTOP_RECORDINGS is not set");
    const char *path = format("%s/mem-c2c-cometlake.data", folder);
    const json_t *line = json_array_get(
        json_object_get(pmutop_total("--input %s --view cachelines", path), "rows"), 0);
    ck_assert_double_eq(number_at(line, "hitm"), 14);
    terminal_open(160, 50);
    terminal_run("pmutop --input - <%s", path);
    terminal_await("replay  .* all ");
    terminal_keys("i Enter");
    assert_contains(terminal_await("\\[Cachelines\\]"), "HITM");
    assert_contains(terminal_await("> .* 14 "), string_at(line, "dcacheline"));
    terminal_keys("Enter");
    terminal_await(format("› .*%s", string_at(line, "dcacheline")));
    terminal_await("TID .*(ADDRESS|IP)");
    terminal_await("> .*0x[0-9a-f]{8}");
    quit();
}
