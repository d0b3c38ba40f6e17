// The check of top-down shares, on two loops that any core divides very differently.
#include "pmu/topdown/families.h"
#include "tui/selftest/measurement.h"
#include "util/real.h"

#include <math.h>

enum { CHASE_BYTES = 32 << 20 }; // more than any L2

// In percent of the slots that did not go to a sibling thread.
struct loop_shares {
    double retiring, bad_speculation, backend, memory;
};

static double cell_percent(const struct table *table, const char *column)
{
    const struct value value = measurement_cell(table, 0, column);
    return value.kind == VALUE_REAL ? value.real : NAN;
}

// A pass means only that there are shares to judge.
static struct check_outcome measure(const struct check_site *site, struct workload workload,
                                    struct loop_shares *shares)
{
    AUTO_MEASUREMENT struct measurement m = {.workload = workload,
                                             .events = "page-faults:u",
                                             .counted_events = "topdown",
                                             .wanted_cpu_time = 300 * NS_PER_MS};
    if (!measurement_take(&m, site))
        return m.failure;
    struct table *table = measurement_table(&m, &TOPDOWN_VIEW);
    const double own = 100 - larger_known(cell_percent(table, "smt_pct"), 0);
    *shares = (struct loop_shares){100 * cell_percent(table, "retiring_pct") / own,
                                   100 * cell_percent(table, "bad_speculation_pct") / own,
                                   100 * cell_percent(table, "backend_pct") / own,
                                   100 * cell_percent(table, "memory_pct") / own};
    const bool is_unusable = measurement_cell(table, 0, "unusable").truth;
    const double running = cell_percent(table, "running_pct");
    table_free(table);
    if (is_unusable)
        return check_that(false, "the counts are unusable: no CPU could have given them");
    if (!(running >= 10))
        return check_skip("other programs hold the counters");
    return check_that(!isnan(shares->retiring), "the events ran, and counted nothing");
}

struct check_outcome check_topdown(struct check_site *site)
{
    const char *absence = topdown_explain_absence(site->kernel);
    if (absence)
        return check_skip("topdown is unavailable: %s", absence);
    struct loop_shares spin = {0}, chase = {0};
    struct check_outcome outcome = measure(site, (struct workload){.run = workload_spin}, &spin);
    if (outcome.result == CHECK_PASS)
        outcome =
            measure(site, (struct workload){.run = workload_chase, .size = CHASE_BYTES}, &chase);
    if (outcome.result != CHECK_PASS)
        return outcome;
    return check_that(spin.retiring >= 15 && spin.retiring >= 3 * chase.retiring &&
                          spin.bad_speculation <= 15 && chase.backend >= 70 && !(chase.memory < 50),
                      "a loop: %.0f%% retiring, %.0f%% bad speculation; a pointer chase: %.0f%% "
                      "retiring, %.0f%% back end%s",
                      spin.retiring, spin.bad_speculation, chase.retiring, chase.backend,
                      isnan(chase.memory) ? "" : intern_format(", %.0f%% memory", chase.memory));
}
