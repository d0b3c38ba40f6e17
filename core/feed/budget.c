#include "core/feed/budget.h"

#include "util/clock.h"

#include <math.h>

// The method is reviewed this often, and sooner once the target has made enough switches to tell.
#define REVIEW_PERIOD (250 * NS_PER_MS)
#define SHORTEST_REVIEW (20 * NS_PER_MS)
#define SHORTEST_HOLD (750 * NS_PER_MS)

#define LEAST_DUTY (1.0 / 32)
#define MOST_DUTY (1.0 / 16)
// A method is taken up again only if it would stay this far within the budget.
#define MARGIN 0.7

enum {
    // With fewer switches a second than this, any method costs a small part of one CPU.
    HIGH_SWITCH_RATE = 1000,
    // Up to this many, so do switch records alone. Without them, short waits are lost among long.
    MOST_FOR_RECORDS = 5000,
    SWITCHES_FOR_EARLY_REVIEW = 1000,
    // Changes of method may take up one part in this many of the time.
    HOLD_FOR_EACH_CHANGE = 20,
    // Under one part in this many of a CPU, a target's overhead is too little time to warn of.
    NEARLY_IDLE = 5,
};

static const struct session_facts *facts_of(const struct budget *budget)
{
    return session_facts(budget->estimate->session);
}

static const struct activity_totals *totals_of(const struct budget *budget)
{
    return &budget->estimate->collector->totals;
}

static void start_review(struct budget *budget, uint64_t now, bool has_running_time)
{
    budget->review_start = now;
    budget->activity_at_start = *totals_of(budget);
    budget->has_running_time = has_running_time;
}

void budget_begin(struct budget *budget, struct overhead_estimate *estimate, double pct,
                  bool can_poll)
{
    *budget = (struct budget){.estimate = estimate,
                              .pct = pct,
                              .cheapest = can_poll ? METHOD_NO_SWITCHES : METHOD_LIGHT,
                              .duty = LEAST_DUTY};
    start_review(budget, estimate->collector->origin, true);
    if (!facts_of(budget)->costs_per_thread) // its switch records say nothing of their own cost
        overhead_measure_switch_costs(estimate);
}

static double switch_rate(uint64_t switches, uint64_t time)
{
    return (double)switches / clock_seconds(MAX(time, 1));
}

bool budget_is_due(struct budget *budget, uint64_t now)
{
    const uint64_t length = now - MIN(budget->review_start, now);
    const uint64_t switches = totals_of(budget)->switches - budget->activity_at_start.switches;
    if (facts_of(budget)->method == METHOD_NO_SWITCHES)
        return length >= REVIEW_PERIOD;
    if (length < (switches >= SWITCHES_FOR_EARLY_REVIEW ? SHORTEST_REVIEW : REVIEW_PERIOD))
        return false;
    if (facts_of(budget)->method != METHOD_EXACT ||
        switch_rate(switches, length) >= HIGH_SWITCH_RATE)
        return true;
    start_review(budget, now, false);
    return false;
}

static enum method cheapest_at(double switches_a_second)
{
    return switches_a_second < HIGH_SWITCH_RATE   ? METHOD_EXACT
           : switches_a_second < MOST_FOR_RECORDS ? METHOD_LIGHT
                                                  : METHOD_NO_SWITCHES;
}

// The first method that comes to at most `pct`.
static enum method first_within(const double *predicted, double pct)
{
    enum method method = METHOD_EXACT;
    while (predicted[method] > pct)
        method++;
    return method;
}

static double choose_duty(const struct budget *budget, const struct activity_totals *activity,
                          enum method method)
{
    const double most =
        overhead_predict(budget->estimate, activity, budget->duty, method, MOST_DUTY);
    return most <= budget->pct * (budget->duty < MOST_DUTY ? MARGIN : 1) ? MOST_DUTY : LEAST_DUTY;
}

static bool has_rough_costs(const struct budget *budget)
{
    return budget->estimate->switch_costs[METHOD_LIGHT].is_rough ||
           budget->estimate->switch_costs[METHOD_NO_SWITCHES].is_rough;
}

// Rough costs cannot tell the lighter methods apart, so only the cheapest is taken to fit.
static double predict_lighter(const struct budget *budget, const struct activity_totals *activity,
                              enum method method)
{
    if (has_rough_costs(budget))
        return method == budget->cheapest ? 0 : INFINITY;
    return overhead_predict(budget->estimate, activity, budget->duty, method, LEAST_DUTY);
}

enum method budget_choose_method(struct budget *budget, uint64_t now)
{
    const enum method current = facts_of(budget)->method;
    const struct activity_totals activity =
        activity_since(totals_of(budget), &budget->activity_at_start);
    const double rate = switch_rate(activity.switches, now - budget->review_start);
    const bool is_whole = budget->has_running_time;
    start_review(budget, now, true);
    overhead_observe(budget->estimate, &activity);
    overhead_measure_switch_costs(budget->estimate);
    if (!is_whole || now < budget->retry_at || !budget->estimate->has_switch_costs)
        return current;
    double predicted[METHOD_COUNT] = {
        overhead_predict(budget->estimate, &activity, budget->duty, METHOD_EXACT, 0)};
    if (current == METHOD_EXACT && predicted[METHOD_EXACT] <= budget->pct)
        return current;
    double least = predicted[METHOD_EXACT];
    for (enum method method = METHOD_LIGHT; method <= budget->cheapest; method++) {
        predicted[method] = predict_lighter(budget, &activity, method);
        least = MIN(least, predicted[method]);
    }
    // Where nothing fits, detail is not given up for a small gain.
    const double allowed = MAX(budget->pct, least + budget->pct / 4);
    const enum method needed = MIN(first_within(predicted, allowed), cheapest_at(rate));
    const enum method enough = MIN(first_within(predicted, least + (allowed - least) * MARGIN / 2),
                                   cheapest_at(rate / MARGIN));
    if (enough >= current)
        budget->hold_until = now + budget->hold;
    const enum method method = needed > current            ? needed
                               : now >= budget->hold_until ? MIN(enough, current)
                                                           : current;
    budget->duty = choose_duty(budget, &activity, method);
    return method;
}

static void forget_recent(struct budget *budget)
{
    budget->recent = (struct overhead){0};
    budget->recent_time = 0;
    budget->switches_before = totals_of(budget)->switches;
}

void budget_restart(struct budget *budget, uint64_t now, uint64_t time)
{
    budget->hold = MAX(SHORTEST_HOLD, time * HOLD_FOR_EACH_CHANGE);
    budget->hold_until = now + budget->hold;
    start_review(budget, now, true);
    budget->retry_at = 0;
    budget->is_changing = false;
    budget->excess_note.text = NULL;
    forget_recent(budget);
}

uint64_t budget_deadline(const struct budget *budget)
{
    return facts_of(budget)->method == METHOD_EXACT ? UINT64_MAX
                                                    : budget->review_start + REVIEW_PERIOD;
}

static void explain_method(const struct budget *budget, struct notes *notes)
{
    const struct session_facts *facts = facts_of(budget);
    const char *changes[3];
    size_t count = 0;
    if (facts->has_cpu_wide)
        changes[count++] = "whole CPUs are sampled, and counts are estimates";
    if (facts->has_part_time)
        changes[count++] =
            "events are on for a few ms at a time, and counts and periods are scaled up";
    if (facts->method == METHOD_NO_SWITCHES)
        changes[count++] =
            facts->has_part_time_stacks
                ? "thread times come from the scheduler, and waits and their stacks are sampled"
                : "thread times come from the scheduler, and waits are sampled";
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < count; i++)
        buffer_format(&text, "%s; ", changes[i]);
    if (count)
        notes_add(
            notes,
            "the target switches often, so to slow it less: %s--overhead off measures exactly",
            buffer_text(&text));
}

static struct note describe_excess(const struct budget *budget, double pct, double rate)
{
    const char *cause =
        budget->retry_at ? "the way of measuring could not be changed"
        : session_has_chosen_rate(budget->estimate->session)
            ? "the rate or period that was asked for is kept"
        : cheapest_at(rate) == METHOD_LIGHT && facts_of(budget)->method == METHOD_LIGHT
            ? "switch records are kept, since so few cost little in all"
        : session_counts_on_threads(budget->estimate->session)
            ? "an event that is only counted, as with --stat, must stay on each thread"
        : facts_of(budget)->has_part_time
            ? "that is the least it can cost without root or CAP_PERFMON"
            : "that is the least it can cost here";
    const int decimals = pct - budget->pct < 1;
    const char *text = intern_format(
        "at times, watching adds about %.*f%% to the target's CPU time, %.*f over the "
        "--overhead of %g%%: %s",
        decimals, pct, decimals, pct - budget->pct, budget->pct, cause);
    return (struct note){text, NOTE_OVER_BUDGET, .permille = (uint32_t)(10 * pct)};
}

// The figure in the note changes only when it is far off, so that it does not flicker.
static void reconsider_excess(struct budget *budget)
{
    const struct overhead *sum = &budget->recent;
    const double pct = overhead_pct(sum);
    const uint64_t switches = totals_of(budget)->switches - budget->switches_before;
    const double rate = switch_rate(switches, budget->recent_time);
    const bool matters =
        sum->total >= budget->recent_time / NEARLY_IDLE || rate >= HIGH_SWITCH_RATE;
    const double noted_pct = budget->excess_note.permille / 10.0;
    if (!matters || pct < budget->pct + 0.05)
        budget->excess_note.text = NULL;
    else if (!budget->excess_note.text || fabs(pct - noted_pct) > noted_pct / 3)
        budget->excess_note = describe_excess(budget, pct, rate);
    forget_recent(budget);
}

void budget_explain(struct budget *budget, struct summary *summary)
{
    explain_method(budget, &summary->notes);
    if (facts_of(budget)->method != METHOD_EXACT && has_rough_costs(budget))
        notes_add(&summary->notes, "the overhead is a rough estimate: the CPUs were too crowded to "
                                   "time a switch well");
    budget->recent.is_known = true;
    budget->recent.added += summary->overhead.added;
    budget->recent.total += summary->overhead.total;
    budget->recent_time += summary->end - summary->start;
    if (budget->recent_time >= REVIEW_PERIOD && !budget->is_changing)
        reconsider_excess(budget);
    if (budget->excess_note.text)
        notes_add_note(&summary->notes, budget->excess_note);
}
