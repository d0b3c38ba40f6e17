#include "tests/support/switcher.h"

#include "tests/support/counts.h"

pid_t start_switcher(const char *mode)
{
    need_perf();
    return start_ready("switcher %s", mode);
}

const json_t *settled(const char *arguments, double seconds)
{
    const json_t *table = json_array_get(
        pmutop_intervals("-d %g --duration %g %s", seconds, 2 * seconds, arguments), 1);
    ck_assert_ptr_nonnull(table);
    return table;
}

bool is_lighter(const json_t *table)
{
    return strstr(notes_of(table), LIGHTER);
}

bool is_estimated(const json_t *object)
{
    ck_assert(json_is_boolean(json_object_get(object, "estimated")));
    return json_is_true(json_object_get(object, "estimated"));
}

double samples_with(const json_t *table, const char *column, const char *text)
{
    return sum_where(table, "samples", column, text);
}
