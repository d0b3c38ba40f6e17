// Carries out what the overhead budget decides: changes of method, polls, and part-time sampling.
#include "core/collect/scheduler.h"
#include "core/collect/tasks.h"
#include "core/feed/live.h"
#include "util/clock.h"

#define POLL_STEP (50 * NS_PER_MS)
#define SHORTEST_STEP (10 * NS_PER_MS)
#define RETRY_PAUSE (5 * NS_PER_SECOND)

enum {
    POLLING_TIME_SHARE = 100, // polls take up one part in this many of the time
    // With no switch records, each cut reads every thread's times. This many a second at most.
    MOST_READS_FOR_CUTS = 10000,
};

static bool has_part_time(const struct live_feed *live)
{
    const struct session_facts *facts = session_facts(live->session);
    return facts->has_part_time || facts->has_part_time_stacks;
}

// A fixed step would keep time with a target's own rhythm, and see only one part of it.
static void plan_next_step(struct live_feed *live, uint64_t now)
{
    struct poll_clock *polls = &live->polls;
    uint64_t step = MAX(MIN(POLL_STEP, live->feed.config->interval / 2), SHORTEST_STEP);
    // Events cannot be on for less time than it takes to turn them all on.
    if (has_part_time(live))
        step = MAX(step, (uint64_t)(2 * (double)polls->time_to_turn_on / live->budget.duty));
    polls->random = hash_mix(polls->random, now);
    const uint64_t step_start = MAX(polls->step_end, now - step);
    polls->due = step_start + polls->random % step;
    polls->step_end = step_start + step;
}

static void sample_for_a_spell(struct live_feed *live)
{
    struct poll_clock *polls = &live->polls;
    const uint64_t stands_for = polls->step_end - polls->sampled_until;
    const uint64_t length = MAX((uint64_t)((double)MIN(stands_for, POLL_STEP) * live->budget.duty),
                                2 * polls->time_to_turn_on);
    const double interrupt_share = overhead_interrupt_share(&live->estimate);
    const bool has_samples = interrupt_share > 0;
    if (has_samples)
        reweighting_before_spell(&live->reweighting);
    else
        reweighting_restart(&live->reweighting);
    live->collector->stacks_sampled_since = clock_now();
    const struct spell spell = session_sample_for(live->session, length, stands_for);
    if (has_samples)
        reweighting_after_spell(&live->reweighting, spell.length, stands_for, interrupt_share);
    session_drain(live->session, clock_now());
    // Being preempted once must not lengthen the steps for good.
    polls->time_to_turn_on =
        MIN(spell.time_to_turn_on, 2 * polls->time_to_turn_on + NS_PER_US * 100);
    polls->sampled_until = polls->step_end;
}

static void take_step(struct live_feed *live)
{
    struct poll_clock *polls = &live->polls;
    if (has_part_time(live))
        sample_for_a_spell(live);
    if (live->collector->is_polled && clock_now() >= polls->next_poll) {
        const uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
        live_catch_up(live);
        polling_split_all(&live->scan.polling);
        probes_run(&live->probes);
        polls->next_poll =
            clock_now() + (clock_read(CLOCK_THREAD_CPUTIME_ID) - began) * POLLING_TIME_SHARE;
    }
    plan_next_step(live, clock_now());
}

bool live_change_method(struct live_feed *live, enum method method, uint32_t stack_copy)
{
    const enum method current = session_facts(live->session)->method;
    const uint64_t began = clock_now();
    tasks_close_files(live->collector); // the new events may need their descriptors
    const char *refusal = session_prepare_method(live->session, method, stack_copy);
    if (refusal && method == current) {
        notes_add(&live->notes, "the copy of the stack could not be fitted to the target: %s",
                  refusal);
        return false;
    }
    if (refusal) {
        notes_add(&live->notes, "the way of measuring could not be changed to suit --overhead: %s",
                  refusal);
        live->budget.retry_at = clock_now() + RETRY_PAUSE;
        return false;
    }
    live->budget.is_changing = true;
    const uint64_t now = live_cut_now(live);
    session_commit_method(live->session, method);
    if (method != current && method == METHOD_NO_SWITCHES) {
        polling_begin(&live->scan.polling);
    } else if (method != current && current == METHOD_NO_SWITCHES) {
        polling_end(&live->scan.polling);
        live_scan_threads(live);
    }
    live->polls = (struct poll_clock){.step_end = now, .sampled_until = now, .random = now};
    plan_next_step(live, now);
    reweighting_restart(&live->reweighting);
    budget_restart(&live->budget, clock_now(), clock_now() - began);
    live_report(live);
    return true;
}

void live_set_method(struct live_feed *live, enum method method)
{
    const struct session_facts *facts = session_facts(live->session);
    if (method != facts->method)
        live_change_method(live, method, facts->stack_copy);
}

static void review_method(struct live_feed *live)
{
    struct collector *collector = live->collector;
    if (!collector->is_polled) {
        live_catch_up(live);
        polling_correct_busy(&live->scan.polling);
        for_each (entry, &collector->tasks)
            if (entry->task->state == TASK_RUNNING)
                scheduler_credit(collector, entry->task);
    }
    const enum method method = budget_choose_method(
        &live->budget, collector->is_polled ? live->scan.polling.polled_at : collector->now);
    const double reads =
        (double)collector->tasks.count / clock_seconds(live->feed.config->interval);
    const bool can_poll = reads <= MOST_READS_FOR_CUTS * (collector->is_polled ? 2 : 1);
    live_set_method(live, can_poll ? method : MIN(method, METHOD_LIGHT));
}

uint64_t live_follow_budget(struct live_feed *live)
{
    // Such a series is cut by record time, and a review would drain the rings past the next cut.
    const struct session_facts *facts = session_facts(live->session);
    if (facts->counts_in_samples && facts->method == METHOD_EXACT)
        return UINT64_MAX;
    live_fit_stack_copy(live);
    if ((has_part_time(live) || live->collector->is_polled) && clock_now() >= live->polls.due)
        take_step(live);
    if (polling_is_due_for_busy(&live->scan.polling)) {
        live_catch_up(live);
        polling_correct_busy(&live->scan.polling);
    }
    const bool is_polled = live->collector->is_polled;
    // Polled threads' activity is known only as of the last poll.
    if (budget_is_due(&live->budget, is_polled ? live->scan.polling.polled_at : clock_now()))
        review_method(live);
    if (live->collector->is_polled)
        return live->polls.due;
    return MIN(has_part_time(live) ? live->polls.due : UINT64_MAX, budget_deadline(&live->budget));
}
