// What the screen says after some keys, over intervals made by hand: that it is short, explains
// itself, and shows figures that agree.
#include "tests/support/occurrences.h"
#include "tests/support/sketch.h"
#include "tests/support/terminal.h"
#include "tui/screen/dispatch.h"
#include "tui/screen/events.h"
#include "tui/screen/frame.h"
#include "tui/screen/pane_tables.h"

#define UP "\033[A"
#define DOWN "\033[B"
#define RIGHT "\033[C"
#define LEFT "\033[D"

static struct monitor_status status;
static struct options options;
static struct screen screen;

static void show(struct interval *interval)
{
    screen = (struct screen){.options = &options, .status = &status, .own_cpu_pct = 0.5};
    timeline_open(&screen.timeline, 1 << 24, NS_PER_SECOND);
    navigation_open(&screen.navigation, &(struct query){.view = &THREADS_VIEW});
    for_each (reading, &interval->summary.events)
        status.events.items[status.events.count++] = reading->info;
    events_count_samples(&screen, interval);
    timeline_add(&screen.timeline, interval);
    timeline_advance(&screen.timeline);
    events_update(&screen, true);
}

// The screen at 80x24, after those bytes from the terminal.
static const char *after(const char *keys)
{
    for (struct input input; *keys;) {
        keys += input_decode((const uint8_t *)keys, strlen(keys), false, &input);
        dispatch_input(&screen, input);
    }
    static struct canvas canvas = {.ascii = true};
    ck_assert(pane_tables_update(&screen, false));
    canvas_reset(&canvas, 80, 24);
    frame_draw(&canvas, &screen);
    AUTO_BUFFER struct buffer text = {0};
    for (int i = 0; i < 80 * 24; i++)
        buffer_format(&text, "%c%s", (int)canvas.cells[i].character, (i + 1) % 80 ? "" : "\n");
    return format("%s", buffer_text(&text));
}

static void assert_line(const char *text, const char *expression)
{
    ck_assert_msg(matching_line(text, expression), "no /%s/ in:\n%s", expression, text);
}

static const char *row_of(const char *text, int row)
{
    return format("%.80s", text + (size_t)row * 81);
}

static void time_thread(struct interval *interval, int32_t tid, const char *comm, uint64_t ms)
{
    struct thread *thread = sketch_thread(interval, .tid = tid, .comm = comm);
    thread->flags |= THREAD_TIMED | THREAD_WAITS_TIMED;
    thread->running = ms * NS_PER_MS;
    thread->blocked = NS_PER_SECOND - thread->running;
}

// "busy" has 80 samples. "napper" has 20, and sleeps for most of its time.
static struct interval *two_threads(void)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_add(interval, .tid = 101, .comm = "busy", .stack = "main;hash", .samples = 80);
    sketch_add(interval, .tid = 102, .comm = "napper", .stack = "main;parse", .samples = 15);
    sketch_add(interval, .tid = 102, .comm = "napper", .stack = "main;peek", .samples = 5);
    sketch_add(interval, .tid = 102, .comm = "napper", .stack = "main;nap", .event = OFF_CPU,
               .reason = WAIT_SLEEP, .period = 800 * NS_PER_MS);
    time_thread(interval, 101, "busy", 800);
    time_thread(interval, 102, "napper", 200);
    return interval;
}

TEST(what_cannot_work_takes_one_item_and_no_tab)
{
    struct interval *interval = two_threads();
    for (size_t event = INSTRUCTIONS; event <= STORES; event++) {
        interval->summary.events.items[event].info.state = EVENT_UNAVAILABLE;
        interval->summary.events.items[event].info.reason = "no PMU here";
    }
    show(interval);
    const char *text = after("");
    assert_line(row_of(text, 1), "^>1 cycles.* 6 off-cpu +2-4 n/a");
    assert_contains(row_of(text, 2), "lost 0");
    assert_contains(row_of(text, 4), "Threads");
    assert_lacks(text, "Memory");
    assert_lacks(text, "Cachelines");
    assert_contains(text, " Data ");
    assert_contains(after("3"), "mem-loads is unavailable: no PMU here");
    assert_contains(after("l" RIGHT), "[Data]");
    assert_contains(after("M"), "[Memory]");
    assert_contains(after(""), "no PMU here");
}

TEST(many_events_still_take_one_row)
{
    struct interval *interval = two_threads();
    for (int i = 0; i < 12; i++)
        vector_push(&interval->summary.events,
                    (struct reading){.info.name = format("a-long-event-name-%d", i)});
    show(interval);
    assert_line(row_of(after(""), 1), "^>1 cycles.*\\+1[0-9] more");
    assert_contains(row_of(after(""), 2), "lost 0");
}

TEST(a_note_that_matters_comes_before_the_one_about_the_pmu)
{
    notes_add_note(&status.notes, (struct note){.text = "no PMU at all", .kind = NOTE_NO_PMU});
    notes_add_text(&status.notes, "libfoo.so is stripped");
    struct interval *interval = two_threads();
    interval->summary.lost = 1234567;
    interval->summary.throttled = 1;
    show(interval);
    assert_contains(after(""), "lost 1,234,567");
    assert_contains(after(""), "2 notes: libfoo.so is stripped");
    assert_contains(after("!"), "no PMU at all");
}

TEST(on_a_narrow_screen_the_overhead_keeps_its_place_beside_a_note)
{
    notes_add_text(&status.notes, "the target switches often");
    struct interval *interval = two_threads();
    interval->summary.lost = 1234567;
    interval->summary.overhead = (struct overhead){true, 30 * NS_PER_MS, 1030 * NS_PER_MS};
    show(interval);
    assert_line(row_of(after(""), 2), "overhead ~3.0% .*note: the target switches");
}

TEST(each_view_has_a_key_and_its_help_comes_first)
{
    show(two_threads());
    for (size_t i = 0; i < VIEW_COUNT; i++) {
        if (VIEWS[i] == &THREADS_VIEW)
            continue;
        assert_contains(after(format("%c", view_hotkey(VIEWS[i]))),
                        format("[%s]", view_title(VIEWS[i])));
        assert_contains(row_of(after("?"), 1), format("%.40s", view_question(VIEWS[i])));
        after("q");
    }
    assert_line(after("u?"), "SELF% +share of the samples");
    assert_line(after(""), "QUEUED +% of the time ready to run");
    assert_line(after(" "), "s +snapshot");
    assert_contains(row_of(after("q\nHm?"), 1), "Threads: Which threads");
    ck_assert(!screen.quitting);
}

TEST(a_threads_function_has_the_same_share_in_both_panes)
{
    show(two_threads());
    const char *text = after("");
    assert_contains(text, "DOING (% OF THREAD)");
    assert_line(text, "napper .* parse 75%, waits: sleep");
    assert_line(text, " 15\\.0 .* parse");
    assert_lacks(text, "shares of this");
    text = after(DOWN DOWN);
    assert_line(text, " 75\\.0 .* parse");
    assert_line(text, "napper \\(102\\) .*shares of this: 20\\.0% of all");
    assert_contains(text, "samples 100 ");
    assert_line(after("/peek\n"), " 25\\.0 .* peek");
    text = after("\n\n");
    assert_line(text, "100\\.0 .* peek");
    assert_contains(text, "shares of this: 5.0% of all");
}

TEST(the_events_view_is_not_titled_by_a_thread)
{
    show(two_threads());
    const char *text = after(DOWN "E");
    assert_line(text, "all threads +counts are of the whole target");
    assert_lacks(text, "busy (101)");
    assert_contains(after("u"), "busy (101)");
}

TEST(the_thread_pane_counts_as_the_header_does)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int32_t tid = 101; tid <= 112; tid++)
        time_thread(interval, tid, "worker", 10);
    show(interval);
    ck_assert_uint_eq(occurrences(after(""), " 12 threads "), 2);
    assert_contains(after(DOWN), " 1/12 ");
    assert_contains(after("G"), " 12/12 ");
}

TEST(threads_that_ended_are_counted_apart)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int32_t tid = 101; tid <= 113; tid++)
        time_thread(interval, tid, "worker", 10);
    sketch_thread(interval, .tid = 113, .comm = "worker")->flags |= THREAD_EXITED;
    show(interval);
    assert_contains(row_of(after(""), 0), " 12 threads ");
    assert_contains(after(""), " 12 threads + 1 ended ");
    assert_contains(after(DOWN), " 1/13, 1 of them ended ");
}

TEST(the_clock_does_not_go_back_after_a_reset)
{
    setenv("TZ", "UTC", true);
    tzset();
    status.run.began_at = 3600 * NS_PER_SECOND;
    show(sketch_interval(41, 42));
    assert_contains(after(""), "01:00:42");
    assert_contains(after("z"), "01:00:42");
}

TEST(throttling_is_named_as_samplings_and_only_when_it_happened)
{
    struct interval *interval = two_threads();
    interval->summary.throttled = 3;
    show(interval);
    assert_contains(after(""), "sampling throttled 3");
    assert_lacks(after("z"), "throttled");
}

TEST(stores_that_were_not_timed_have_no_share_of_the_latency)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_add(interval, .stack = "parse", .event = LOADS, .data_src = L1_LOAD, .weight = 9,
               .address = STATS_ADDRESS, .samples = 3);
    sketch_add(interval, .stack = "parse", .event = STORES, .data_src = L1_STORE,
               .address = HEAP_ADDRESS);
    show(interval);
    assert_line(after("M"), "load .* 75\\.0 [^0-9]* 100\\.0 ");
    assert_line(after(""), "store .* 25\\.0 [^0-9]* - ");
    assert_lacks(matching_line(after(""), "store .* 25\\.0"), " 0.0 ");
}

TEST(the_arrows_pass_the_flame_graph_until_it_is_entered)
{
    show(two_threads());
    assert_contains(after("\n" RIGHT RIGHT RIGHT), "[Flame]");
    assert_contains(after(RIGHT), "[Memory]");
    assert_contains(after(LEFT DOWN), "80.0% (self 80.0%) hash");
    assert_contains(after(RIGHT), "15.0% (self 15.0%) parse");
    assert_contains(after(LEFT LEFT), "80.0% (self 80.0%) hash");
    after("\033");
    assert_contains(after(RIGHT), "[Memory]");
}

TEST(the_filter_takes_regular_expressions_and_names_that_look_like_them)
{
    struct interval *interval = two_threads();
    sketch_add(interval, .stack = "operator()", .samples = 2);
    sketch_add(interval, .stack = "?", .samples = 2);
    show(interval);
    const char *text = after("\nm/^P(arse|eek)$");
    assert_line(text, " parse");
    assert_line(text, " peek");
    assert_lacks(text, "hash");
    assert_contains(text, "regex");
    assert_line(after("\025operator("), "[0-9] .* operator\\(\\)");
    assert_lacks(after("\025[unknown]"), "operator");
    assert_contains(after("\025((a{999}){999}){999}"), " text ");
}

TEST(htops_function_keys_work)
{
    show(two_threads());
    assert_contains(after("\033OP"), "Help for pmutop");
    assert_contains(after("q\033OR"), "Filter: ");
    assert_contains(after("\n\033OS"), "Filter: ");
    assert_contains(after("\n\033[15~"), "[Callers]");
    assert_line(after("\033[17~"), "QUEUED[v^]");
    after("?\033[21~");
    ck_assert(screen.quitting);
}

TEST(a_recording_opens_on_an_event_that_has_its_samples)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_add(interval, .stack = "stray");
    sketch_add(interval, .stack = "parse", .event = INSTRUCTIONS, .samples = 50);
    status.replaying = true;
    show(interval);
    assert_contains(after(""), ">2 instructions");
    assert_line(after(""), "100\\.0 .* parse");
    after("1");
    events_update(&screen, true);
    assert_line(after(""), "100\\.0 .* stray");
}
