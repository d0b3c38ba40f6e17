#include "tests/support/harness.h"
#include "util/cpuset.h"
#include "util/notes.h"
#include "util/real.h"
#include "util/text.h"

static const char *escaped(const char *name, bool ascii)
{
    AUTO_BUFFER struct buffer out = {0};
    text_escape(&out, name, ascii);
    return format("%s", buffer_text(&out));
}

TEST(control_and_invalid_bytes_become_text)
{
    ck_assert_str_eq(escaped("a\033[2J\n", false), "a\\x1b[2J\\x0a");
    ck_assert_str_eq(escaped("\xff\xc0\x80\xe6\x97", false), "\\xff\\xc0\\x80\\xe6\\x97");
    ck_assert_str_eq(escaped("\xc2\x9b", false), "\\xc2\\x9b");
    ck_assert_str_eq(escaped("é日", false), "é日");
    ck_assert_str_eq(escaped("é", true), "\\xc3\\xa9");
}

TEST(wide_characters_take_two_cells_and_are_never_split)
{
    ck_assert_uint_eq(text_width("a日本"), 5);
    ck_assert_uint_eq(text_prefix("a日本", 4), 4);
}

TEST(cpu_lists_may_have_holes_and_spaces)
{
    struct cpuset set;
    AUTO_BUFFER struct buffer text = {0};
    ck_assert(cpuset_parse("0-2, 5,63-65\n", &set));
    cpuset_format(&set, &text);
    ck_assert_str_eq(buffer_text(&text), "0-2,5,63-65");
    ck_assert_uint_eq(cpuset_count(&set), 7);
    const char *bad[] = {"3-1", "-1", "1-", "x", "1,,2", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!cpuset_parse(bad[i], &set), "accepted %s", bad[i]);
}

TEST(notes_are_kept_once_and_say_when_they_overflow)
{
    struct notes notes = {0};
    notes_add(&notes, "note %d", 0);
    notes_add_text(&notes, "note 0");
    ck_assert_uint_eq(notes.count, 1);
    for (int i = 0; i < 2 * NOTE_LIMIT; i++)
        notes_add(&notes, "note %d", i);
    assert_contains(notes.items[NOTE_LIMIT - 1].text, "left out");
}

TEST(only_the_highest_overhead_is_kept_among_notes)
{
    struct notes notes = {0};
    for (uint32_t i = 0; i < 2 * NOTE_LIMIT; i++) {
        const uint32_t permille = i * 37 % 100;
        notes_add_note(&notes, (struct note){intern_format("adds %u", permille), NOTE_OVER_BUDGET,
                                             .permille = permille});
    }
    notes_add_text(&notes, "a later fallback");
    ck_assert_uint_eq(notes.count, 2);
    ck_assert_str_eq(notes.items[0].text, "adds 99");
    ck_assert_str_eq(notes.items[1].text, "a later fallback");
}

TEST(rounding_takes_halves_away_from_zero_and_keeps_the_unknown)
{
    const double cases[][2] = {
        {0.49999999999999994, 0}, {0.5, 1}, {2.5, 3}, {-2.5, -3}, {-2.4, -2}, {1e300, 1e300}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_double_eq(nearest_whole(cases[i][0]), cases[i][1]);
    ck_assert_double_nan(nearest_whole(NAN));
    ck_assert_double_eq(larger_known(NAN, 1), 1);
    ck_assert_double_eq(larger_known(2, NAN), 2);
    ck_assert_double_eq(larger_known(2, 3), 3);
}
