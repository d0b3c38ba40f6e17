// Each folder of fixtures that is named after a released commit or a format holds captures which
// that release wrote, and what it printed for them. None of these is ever made again.
#include "tests/support/occurrences.h"
#include "tests/support/terminal.h"

static bool has_members_of(const json_t *now, const json_t *released)
{
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)released, name,
                        value) if (!json_equal(value, json_object_get(now, name))) return false;
    return true;
}

// Rows that tie may come in another order.
static void assert_has_items_of(const json_t *now, const json_t *released)
{
    ck_assert_uint_eq(json_array_size(now), json_array_size(released));
    json_t *unmatched = json_copy((json_t *)now);
    size_t i;
    const json_t *item;
    json_array_foreach (released, i, item) {
        size_t match = 0;
        while (match < json_array_size(unmatched) &&
               !has_members_of(json_array_get(unmatched, match), item))
            match++;
        ck_assert_msg(json_array_remove(unmatched, match) == 0, "%.1000s is not in %.2500s",
                      dump(item), dump(now));
    }
    json_decref(unmatched);
}

static void assert_prints_as_released(const char *name)
{
    json_t *tables = parse_lines(read_file(staged(format("fixtures/%s.json", name)))), *released;
    ck_assert_uint_eq(json_array_size(tables), 6);
    size_t i;
    json_array_foreach (tables, i, released) {
        const json_t *now =
            pmutop_total("--input %s --view %s", staged(format("fixtures/%s.pmutop", name)),
                         string_at(released, "view"));
        const char *const lists[] = {"rows", "events"};
        for (size_t list = 0; list < COUNT_OF(lists); list++) {
            assert_has_items_of(json_object_get(now, lists[list]),
                                json_object_get(released, lists[list]));
            json_object_del(released, lists[list]);
        }
        ck_assert_msg(has_members_of(now, released), "%.1800s became %.1800s", dump(released),
                      dump(now));
    }
}

TEST(format_1_prints_what_it_printed_on_release)
{
    assert_prints_as_released("f88151a/waits");
    assert_prints_as_released("f88151a/forks");
}

TEST(format_2_prints_what_it_printed_on_release)
{
    assert_prints_as_released("format2/demo");
}

TEST(format_1_claims_no_overhead_figure)
{
    const json_t *table = pmutop_total("--input %s", staged("fixtures/f88151a/waits.pmutop"));
    ck_assert(is_null_at(table, "overhead_pct"));
}

static const char *printed_csv(const char *capture, const char *view)
{
    return shell("pmutop --input %s --view %s --format csv", capture, view).out;
}

static const char *saved_csv(const char *capture, const char *view)
{
    terminal_run("pmutop --input %s --view %s", capture, view);
    terminal_await("Functions");
    terminal_keys("S C-u");
    terminal_type("view.csv\n");
    terminal_await("saved view.csv");
    terminal_keys("q");
    ck_assert_int_eq(terminal_status(), 0);
    return shell("cat view.csv && rm view.csv").out;
}

// Each line of the fixture is a view and its CSV header. New columns may only follow those.
static size_t check_headers(const char *name, const char *ending,
                            const char *(*make_csv)(const char *capture, const char *view))
{
    char *lines = format("%s", read_file(staged(format("fixtures/%s.%s", name, ending)))), *rest;
    size_t views = 0;
    for (const char *view; (view = strtok_r(views ? NULL : lines, " ", &rest)); views++) {
        const char *released = strtok_r(NULL, "\n", &rest);
        const char *now = make_csv(staged(format("fixtures/%s.pmutop", name)), view);
        const size_t length = strlen(released);
        ck_assert_msg(!strncmp(now, released, length) && strchr(",\r", now[length]),
                      "%s became %.500s", released, now);
    }
    return views;
}

TEST(csv_columns_keep_their_places)
{
    ck_assert_uint_eq(check_headers("f88151a/waits", "columns", printed_csv), 10);
    ck_assert_uint_eq(check_headers("format2/demo", "columns", printed_csv), 13);
}

TEST(csv_columns_keep_their_places_in_snapshots)
{
    terminal_open(120, 30);
    ck_assert_uint_eq(check_headers("f88151a/waits", "snapshot-columns", saved_csv), 10);
    ck_assert_uint_eq(check_headers("format2/demo", "snapshot-columns", saved_csv), 13);
    terminal_close();
}

static void assert_explains_once(const char *path)
{
    const char *text = shell("pmutop --input %s", path).out;
    ck_assert_uint_eq(occurrences(text, "context-switches is unavailable: "), 1);
    assert_lacks(text, "note     context-switches: ");
}

TEST(a_note_that_explains_an_event_is_known_as_such_in_both_formats)
{
    const char *released = staged("fixtures/f88151a/unavailable.pmutop");
    assert_explains_once(released);
    ck_assert_int_eq(shell("pmutop --input %s -o again.pmutop", released).status, 0);
    assert_explains_once("again.pmutop");
}
