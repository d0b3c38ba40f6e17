// The poll loop. It wakes when a ring reaches its watermark, when an interval ends, for a request,
// and on a slow timer that keeps mappings fresh and probes waits.
#include "core/collect/tasks.h"
#include "core/collect/waits.h"
#include "core/feed/live.h"

#define FIRST_PROVISIONAL (60 * NS_PER_MS)
#define FIRST_PROBE_STEP (10 * NS_PER_MS)
#define IDLE_DRAIN (400 * NS_PER_MS)
#define LAUNCH_DRAIN (25 * NS_PER_MS)
#define SERIES_DRAIN (20 * NS_PER_MS)
#define FIRST_MAINTENANCE (125 * NS_PER_MS)
#define MAINTENANCE_PERIOD NS_PER_SECOND
#define RECOVERY_PAUSE NS_PER_SECOND
#define NEVER UINT64_MAX

// Samples a second. The tracepoint slows each wake-up even while its events are off, so a budget
// that has no room for switch records has none for it.
static const uint32_t WAKEUP_RATES[METHOD_COUNT] = {[METHOD_EXACT] = 1000, [METHOD_LIGHT] = 200};

// When each periodic task is next due.
struct deadlines {
    uint64_t interval_end, run_end, provisional, probe, maintenance, recovery, budget, chase;
    uint64_t python, topdown, jitter;
};

static void cut_part(struct live_feed *live, uint64_t time)
{
    const struct session_facts *facts = session_facts(live->session);
    live->collector->now = MAX(live->collector->now, time);
    proc_scan_finish_interval(&live->scan);
    while (probes_run(&live->probes))
        continue;
    topdown_threads_read(&live->topdown);
    struct interval *part = collector_cut(live->collector, time);
    page_nodes_apply(&live->page_nodes, part);
    meter_read(&live->meter);
    meter_finish_interval(&live->meter, part);
    notes_merge(&live->notes, &facts->notes);
    const struct notes of_part = part->summary.notes;
    part->summary.notes = live->notes;
    notes_merge(&part->summary.notes, &of_part);
    part->summary.exited = facts->exited;
    overhead_add_to(&live->estimate, part, live->budget.duty);
    budget_explain(&live->budget, &part->summary);
    live_note_stacks(live, &part->summary.notes);
    live_note_gaps(live, part);
    feed_add_part(&live->feed, part);
}

uint64_t live_cut_now(struct live_feed *live)
{
    session_drain(live->session, clock_now()); // switch records tell whose counters have moved
    const uint64_t now = clock_now();
    session_read_counts(live->session);
    session_drain(live->session, now);
    cut_part(live, now);
    return now;
}

static void end_intervals(struct live_feed *live, struct deadlines *due, uint64_t now)
{
    const uint64_t interval = live->feed.config->interval;
    if (!session_facts(live->session)->counts_in_samples) {
        now = live_cut_now(live);
        feed_post(&live->feed);
        due->interval_end += ((now - due->interval_end) / interval + 1) * interval;
    }
    // Where samples carry the counts, intervals can be cut exactly, and after the fact.
    for (; due->interval_end <= now && due->interval_end < due->run_end;
         due->interval_end += interval) {
        session_drain(live->session, due->interval_end);
        cut_part(live, due->interval_end);
        feed_post(&live->feed);
    }
    due->provisional = NEVER;
    live_report(live);
}

static void post_provisional(struct live_feed *live, struct deadlines *due)
{
    const uint64_t now = live_cut_now(live);
    feed_post_provisional(&live->feed);
    due->provisional = now + MIN(now - live->collector->origin, NS_PER_SECOND);
}

static void serve_requests(struct live_feed *live)
{
    for (struct event_request request; mailbox_next_request(live->feed.mailbox, &request);) {
        live_set_method(live, METHOD_EXACT); // the new set of events may need another
        if (request.kind == REQUEST_STACKS)
            notes_add_text(&live->collector->open->summary.notes,
                           "some samples are from before stacks were turned on, so callers' TOTAL% "
                           "is too low; z forgets them");
        live_cut_now(live); // what came before keeps the event states that it came under
        tasks_close_files(live->collector); // an event may need their descriptors
        if (request.kind == REQUEST_TOGGLE)
            session_toggle_event(live->session, request.event);
        else if (request.kind == REQUEST_REMOVE)
            session_remove_event(live->session, request.event);
        else if (request.kind == REQUEST_STACKS)
            session_record_stacks(live->session);
        else if (request.kind == REQUEST_BRANCHES)
            session_record_branches(live->session);
        else
            session_add_events(live->session, &request.events);
        event_list_free(&request.events);
        topdown_threads_follow(&live->topdown); // so that it sees them off, if only for a moment
        overhead_forget_switch_costs(&live->estimate);
        if (request.kind == REQUEST_STACKS || request.kind == REQUEST_BRANCHES)
            overhead_forget_sample_costs(&live->estimate);
        live_report(live);
    }
}

static void do_periodic_work(struct live_feed *live, struct deadlines *due, uint64_t now)
{
    struct collector *collector = live->collector;
    if (collector->saw_loss && now >= due->recovery) {
        collector->saw_loss = false;
        live_scan_threads(live);
        proc_scan_after_loss(&live->scan);
        due->recovery = now + RECOVERY_PAUSE;
    }
    page_nodes_look_up(&live->page_nodes);
    due->budget = live_follow_budget(live);
    due->topdown = topdown_threads_follow(&live->topdown);
    live->probes.wakeups.per_second = WAKEUP_RATES[session_facts(live->session)->method];
    if (now >= due->probe && !collector->is_polled) {
        // Uneven steps, so that probes do not keep time with a thread's own rhythm.
        due->jitter = hash_mix(due->jitter, now);
        const uint64_t step = WAIT_PROBE_PERIOD * 3 / 4 + due->jitter % (WAIT_PROBE_PERIOD / 2);
        // They come faster at first, for the sake of short runs.
        const uint64_t early_step = FIRST_PROBE_STEP + (now - collector->origin) / 2;
        const bool unfinished = probes_run(&live->probes);
        due->probe =
            unfinished ? now : MAX(now + MIN(step, early_step), probes_ready_at(&live->probes));
    }
    due->chase = probes_chase(&live->probes);
    meter_continue(&live->meter);
    if (now >= due->maintenance) {
        session_maintain(live->session);
        // In a long interval, and for the sake of a command that ends in its first.
        if (due->interval_end > now + MAINTENANCE_PERIOD / 2 &&
            (live->feed.config->interval > MAINTENANCE_PERIOD ||
             now < collector->origin + MAINTENANCE_PERIOD))
            meter_read_within_interval(&live->meter);
        tasks_sweep(collector, now - MIN(now, 2 * NS_PER_SECOND)); // in case intervals are long
        due->maintenance = now + MIN(now - collector->origin, MAINTENANCE_PERIOD);
    }
    if (collector_is_full(collector, feed_part_limit(&live->feed)))
        live_cut_now(live);
}

static uint64_t next_deadline(const struct live_feed *live, const struct deadlines *due)
{
    const struct session_facts *facts = session_facts(live->session);
    const uint64_t now = clock_now();
    uint64_t deadline = now + (facts->drain_every ? facts->drain_every : IDLE_DRAIN);
    if (live->meter.unread)
        return now;
    // Where programs are starting, their files must be opened before they are gone.
    if (now < MAX(live->collector->last_exec, live->collector->origin) + IDLE_DRAIN)
        deadline = MIN(deadline, now + LAUNCH_DRAIN);
    deadline = MIN(deadline, facts->counts_in_samples ? now + SERIES_DRAIN : due->interval_end);
    if ((live->collector->probe_queue.count || live->probes.had_work) &&
        !live->collector->is_polled && waits_event(live->collector) != SIZE_MAX)
        deadline = MIN(deadline, due->probe);
    deadline = MIN(deadline, MIN(due->chase, MIN(due->python, due->topdown)));
    return MIN(MIN(deadline, due->budget), MIN(due->provisional, due->run_end));
}

static void finish(struct live_feed *live, struct deadlines *due, uint64_t now)
{
    live->meter.is_ending = true;
    if (!session_facts(live->session)->counts_in_samples) {
        live_cut_now(live);
    } else {
        const uint64_t end = MIN(now, due->run_end);
        end_intervals(live, due, end);
        session_read_counts(live->session);
        session_drain(live->session, end);
        cut_part(live, end);
    }
    feed_post(&live->feed);
    live_report(live);
}

bool live_run(struct feed *feed, struct error *error)
{
    (void)error;
    struct live_feed *live = (struct live_feed *)feed;
    const struct monitor_config *config = live->feed.config;
    const uint64_t origin = live->collector->origin;
    struct deadlines due = {.interval_end = origin + config->interval,
                            .run_end = config->duration ? origin + config->duration : NEVER,
                            .provisional =
                                config->wants_provisional ? origin + FIRST_PROVISIONAL : NEVER,
                            .budget = NEVER,
                            .chase = NEVER,
                            .maintenance = origin + FIRST_MAINTENANCE};
    for (;;) {
        const bool has_requests =
            session_wait(live->session, live->feed.mailbox->request_fd, next_deadline(live, &due));
        const uint64_t now = clock_now();
        if (session_facts(live->session)->exited || now >= due.run_end ||
            (has_requests && mailbox_is_stopping(live->feed.mailbox))) {
            finish(live, &due, now);
            return true;
        }
        if (now >= due.interval_end)
            end_intervals(live, &due, now);
        else if (now >= due.provisional)
            post_provisional(live, &due);
        session_drain(live->session, MIN(clock_now(), due.interval_end));
        due.python = live_follow_python(live);
        if (has_requests)
            serve_requests(live);
        do_periodic_work(live, &due, now);
    }
}
