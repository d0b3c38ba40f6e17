#include "tests/support/counts.h"

#include "pmu/proc/access.h"

#include <unistd.h>

static double figure_of(const json_t *event, const char *name)
{
    ck_assert_msg(strcmp(string_at(event, "state"), "on") == 0, "not on: %s", dump(event));
    return number_at(event, name);
}

double event_figure(const json_t *table, const char *event, const char *name)
{
    return figure_of(event_named(table, event), name);
}

double event_figure_at(const json_t *table, size_t place, const char *name)
{
    return figure_of(json_array_get(json_object_get(table, "events"), place), name);
}

void assert_not_multiplexed(const json_t *table, const char *event)
{
    // The times are compared, since running_pct is capped and would hide too high a ratio.
    const double running = event_figure(table, event, "time_running");
    const double enabled = event_figure(table, event, "time_enabled");
    ck_assert_msg(enabled > 0 && running >= 0.99 * enabled && running <= 1.0001 * enabled &&
                      event_figure(table, event, "running_pct") >= 99,
                  "multiplexed: %s", dump(event_named(table, event)));
}

const char *notes_of(const json_t *table)
{
    return dump(json_object_get(table, "notes"));
}

static double sum_matching(const json_t *table, const char *column, const char *key,
                           const json_t *wanted)
{
    const json_t *rows = json_object_get(table, "rows");
    double sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!key || json_equal(json_object_get(row, key), wanted))
            sum += number_at(row, column);
    }
    return sum;
}

double sum_where(const json_t *table, const char *column, const char *key, const char *text)
{
    json_auto_t *wanted = json_string(text);
    return sum_matching(table, column, key, wanted);
}

double sum_where_number(const json_t *table, const char *column, const char *key, double number)
{
    json_auto_t *wanted = json_integer((json_int_t)number);
    return sum_matching(table, column, key, wanted);
}

double perf_stat_count(const char *output, const char *event)
{
    const char *line = strstr(output, format(",%s,", event));
    ck_assert_msg(line, "no %s in:\n%.3000s", event, output);
    while (line > output && line[-1] != '\n')
        line--;
    return strtod(line, NULL);
}

void need_system_wide(void)
{
    if (!access_probe(&real_kernel).all_cpus)
        skip("this user may not open CPU-wide events");
}

void need_pmu(const char *name)
{
    if (access(format("/sys/bus/event_source/devices/%s", name), F_OK) != 0)
        skip("this machine has no %s PMU", name);
}

double printed(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    ck_assert_msg(at, "no %s in %s", label, text);
    return strtod(at + strlen(label), NULL);
}
