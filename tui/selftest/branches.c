// The check of branch stacks, on a loop that has one branch.
#include "tui/selftest/measurement.h"

#include <inttypes.h>

// How far back the loop's jump goes: over its two other instructions.
#ifdef __x86_64__
enum { JUMP_DISTANCE = 6 };
#else
enum { JUMP_DISTANCE = 8 };
#endif

struct branch_tally {
    uint64_t all;
    struct branch_sums jump;
};

static void add_branch(void *context, const struct sample *sample)
{
    struct branch_tally *tally = context;
    const uint64_t from = sample->code->ip, to = sample->branch->to->ip;
    tally->all += sample->branch->sums.taken;
    if (workload_is_spin_code(from) && from - to == JUMP_DISTANCE)
        branch_sums_add(&tally->jump, &sample->branch->sums);
}

struct check_outcome check_branches(struct check_site *site)
{
    if (!workload_spin_instructions)
        return check_skip("the counted loop is written only for x86-64 and arm64");
    AUTO_MEASUREMENT struct measurement m = {.workload = {.run = workload_spin},
                                             .events = "cycles:u",
                                             .branch_filter =
                                                 PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
                                             .wanted_cpu_time = 200 * NS_PER_MS,
                                             .wanted_samples = ENOUGH_SAMPLES};
    if (!measurement_take(&m, site))
        return m.failure;
    const struct reading *cycles = &m.window.summary.events.items[0];
    if (!cycles->info.has_branches)
        return check_skip("%s", notes_find(&m.window.summary.notes, NOTE_NO_BRANCH_STACKS, 0)
                                    ?: "cycles:u has no branch stacks");
    if (!measurement_has_samples(&m, cycles->samples))
        return m.failure;
    struct branch_tally tally = {0};
    query_visit_branches(&(struct query){.view = &BRANCHES_VIEW}, &m.window, add_branch, &tally);
    const double share = percent_of((double)tally.jump.taken, (double)tally.all);
    const double missed = percent_of((double)tally.jump.mispredicted, (double)tally.jump.judged);
    return check_that(tally.all >= cycles->samples && share >= 80 && missed <= 10,
                      "%" PRIu64 " branches in %" PRIu64 " samples; %.0f%% are the loop's jump%s",
                      tally.all, cycles->samples, share,
                      tally.jump.judged ? intern_format(", %.0f%% mispredicted", missed) : "");
}
