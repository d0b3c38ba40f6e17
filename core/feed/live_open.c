#include "core/collect/tasks.h"
#include "core/feed/live.h"
#include "pmu/proc/cpus.h"
#include "pmu/proc/procfs.h"
#include "util/clock.h"

// Below this, a row in every interval for each of the machine's sleeping threads costs too much.
#define SHORTEST_INTERVAL_FOR_ALL_WAITS (10 * NS_PER_MS)

enum { THREADS_PER_DRAIN = 64 };

static const char *describe_target(const struct live_feed *live, const struct run *run)
{
    const struct monitor_config *config = live->feed.config;
    const struct target *target = &config->target;
    AUTO_BUFFER struct buffer text = {0};
    if (target->awaits_exec)
        return intern(config->command);
    if (run->pids.count)
        return procfs_read_command(config->kernel, run->pids.items[0], &text)
                   ? intern(buffer_text(&text))
                   : NULL;
    if (target->cgroup)
        buffer_format(&text, "cgroup %s on ", target->cgroup);
    const size_t cpus = cpuset_count(&target->cpus);
    buffer_add_string(&text, !cpus ? "all CPUs" : cpus == 1 ? "CPU " : "CPUs ");
    cpuset_format(&target->cpus, &text);
    return intern(buffer_text(&text));
}

static void describe_run(const struct live_feed *live, struct run *run)
{
    for_each (pid, &session_facts(live->session)->pids)
        vector_push(&run->pids, *pid);
    run->command = describe_target(live, run);
    run->many_processes = run->pids.count != 1;
    run->began_at = clock_read(CLOCK_REALTIME);
    run->interval = live->feed.config->interval;
    run->host = host_read(live->feed.config->kernel);
    run->command_line = intern(live->feed.config->command_line);
}

static const char *why_waits_are_untimed(const struct monitor_config *config)
{
    if (cpuset_count(&config->target.cpus))
        return "waiting is not timed with -C: a thread that leaves these CPUs may be running on "
               "another";
    if (config->target.kind == TARGET_SYSTEM && config->interval < SHORTEST_INTERVAL_FOR_ALL_WAITS)
        return "waiting is not timed system-wide with -d below 0.01";
    return NULL;
}

static void choose_timing(struct live_feed *live, struct event_list *events)
{
    const char *reason = intern(why_waits_are_untimed(live->feed.config));
    live->collector->times_running = true;
    live->collector->times_waits = !reason;
    if (!reason)
        return;
    notes_add_text(&live->notes, reason);
    for_each (spec, &events->specs) {
        if (event_properties(spec->info.kind).is_waiting) {
            spec->info.state = EVENT_UNAVAILABLE;
            spec->info.reason = reason;
        }
    }
}

void live_catch_up(struct live_feed *live)
{
    const uint64_t now = clock_now();
    session_drain(live->session, now);
    live->collector->now = MAX(live->collector->now, now);
}

void live_scan_threads(struct live_feed *live)
{
    struct thread_ids threads = {0};
    session_list_threads(live->session, &threads);
    for (size_t i = 0; i < threads.ids.count; i++) {
        if (i % THREADS_PER_DRAIN == 0)
            live_catch_up(live);
        proc_scan_thread(&live->scan, threads.ids.items[i]);
    }
    live->probes.allowance += threads.ids.count; // each may be blocked, and deserves one probe
    vector_free(&threads.ids);
}

void live_report(struct live_feed *live)
{
    const struct session_facts *facts = session_facts(live->session);
    notes_merge(&live->notes, &facts->notes);
    mailbox_report(live->feed.mailbox, &facts->events, &live->notes, -1);
}

// A named target's mapped files are opened at once, while they can be reached. System-wide, a
// process's files are opened when it is first sampled.
static void read_target_maps(struct live_feed *live)
{
    struct collector *collector = live->collector;
    if (live->feed.config->target.kind != TARGET_SYSTEM)
        for (size_t i = 0; i < collector->processes.count; i++)
            if (!collector->processes.items[i].process->maps_read_at)
                tasks_find_map(collector, collector->processes.items[i].process, 0);
}

static void begin(struct live_feed *live)
{
    live->collector->events = &session_facts(live->session)->events;
    if (!live->feed.config->target.awaits_exec) {
        live_scan_threads(live);
        read_target_maps(live);
    }
    live_begin_python(live);
    while (!meter_begin(&live->meter, live->feed.config->target.awaits_exec))
        session_drain(live->session, clock_now());
    session_drain(live->session, clock_now());
    const uint64_t origin = clock_now();
    session_read_counts(live->session);
    collector_start(live->collector, origin);
    live->topdown = (struct topdown_threads){live->collector, live->session, .notes = &live->notes};
    topdown_threads_follow(&live->topdown);
    overhead_begin(&live->estimate, live->session, live->collector);
    const bool can_poll = live->collector->times_waits && !live->feed.config->target.cgroup &&
                          polling_is_possible(live->feed.config->kernel);
    budget_begin(&live->budget, &live->estimate, live->feed.config->overhead_pct, can_poll);
    describe_run(live, &live->feed.mailbox->status.run);
    live_report(live);
}

static void free_live(struct feed *feed)
{
    struct live_feed *live = (struct live_feed *)feed;
    session_close(live->session);
    probes_free(&live->probes);
    page_nodes_free(&live->page_nodes);
    topdown_threads_free(&live->topdown);
    meter_free(&live->meter);
    reweighting_free(&live->reweighting);
    collector_free(live->collector);
    python_sampler_free(&live->python_sampler);
    pythons_free(&live->pythons);
    free(live);
}

struct feed *live_feed_open(const struct monitor_config *config, struct mailbox *mailbox,
                            struct error *error)
{
    struct live_feed *live = alloc_one(struct live_feed);
    struct collector *collector = collector_create(config->symbolizer);
    *live = (struct live_feed){
        .feed = {live_run, free_live, config, mailbox, NULL},
        .collector = collector,
        .scan = {config->kernel,
                 &config->target.cpus,
                 collector,
                 &live->notes,
                 {config->kernel, collector, &live->notes,
                  .has_whole_processes =
                      config->target.kind != TARGET_THREADS && !config->target.no_inherit}},
        .probes = {.kernel = config->kernel,
                   .collector = collector,
                   .notes = &live->notes,
                   .pythons = &live->pythons,
                   .wakeups = {.kernel = config->kernel, .collector = collector}},
    };
    live->meter = (struct meter){config->kernel, collector,
                                 .counts_children = live->scan.polling.has_whole_processes};
    live->reweighting.polling = &live->scan.polling;
    collector->readers = proc_scan_readers(&live->scan);
    collector->memory = memory_system_read(config->kernel);
    // A tickless CPU updates a running thread's total only once a second.
    collector->finds_stolen_time =
        config->interval >= LONG_RUN && !cpus_have_tickless(config->kernel);
    live->page_nodes = (struct page_nodes){
        .kernel = config->kernel, .collector = collector, .notes = &live->notes};
    const struct session_config session = {
        config->kernel,       &config->target,
        &config->sampling,    config->interval,
        config->interactive,  {collector_take, collector, collector_take_run},
        config->overhead_pct, {reweighting_weigh, &live->reweighting}};
    CLEANUP(event_list_free) struct event_list events = {0};
    if (live_list_events(config, &events, &live->notes, error)) {
        choose_timing(live, &events);
        live->session = session_open(&session, &events, error);
    }
    if (!live->session) {
        free_live(&live->feed);
        return NULL;
    }
    begin(live);
    return &live->feed;
}
