// The attrs that memory events are opened with on CPUs that we do not have, and what comes of them.
#include "tests/support/scripted/scripted.h"
#include "tests/support/watch.h"
#include "util/clock.h"

#include <errno.h>

enum { IBS_TYPE = 11, ATOM_TYPE = 10, AUX_CONFIG = 0x8203, LATENCY = 77, ADDRESS = 0x7654320 };

#define LOAD (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVL, HIT))
#define STORE (PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, HIT))

static struct scripted *kernel;
static struct watch *watch;

static void prepare(struct scripted_machine machine, const char *events)
{
    kernel = scripted_create(&machine);
    watch = watch_prepare(&kernel->kernel, kernel->target, events);
}

static void begin(struct scripted_machine machine, const char *events)
{
    prepare(machine, events);
    watch_open(watch);
}

static void end(void)
{
    watch_close(watch);
    scripted_free(kernel);
}

static struct scripted_event memory_event(uint32_t type, uint64_t config, int cpu)
{
    const struct scripted_event event = scripted_find(kernel, type, config, cpu);
    const uint64_t needed = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
                            PERF_SAMPLE_DATA_SRC;
    ck_assert_uint_eq(event.attr.sample_type & needed, needed);
    ck_assert(event.attr.sample_period && event.output);
    return event;
}

// Ten milliseconds of one kind of access, by the target unless another process is named.
static void run_access(int cpu, uint64_t data_src, int32_t other_process)
{
    scripted_run(kernel, &(struct scripted_work){.cpu = cpu,
                                                 .time = 10 * NS_PER_MS,
                                                 .ip = 0x1000,
                                                 .address = ADDRESS,
                                                 .data_src = data_src,
                                                 .weight = LATENCY,
                                                 .other_process = other_process});
}

// The event's samples, each of which must be the target's and have that source.
static uint64_t samples_of(const struct window *window, size_t event, uint64_t data_src)
{
    uint64_t samples = 0;
    for_each (interval, &window->intervals) {
        for_each (entry, &(*interval)->entries) {
            if (entry->key.event != event)
                continue;
            const struct access_key *access = &(*interval)->accesses.items[entry->key.access].key;
            ck_assert(access->address == ADDRESS && access->data_src == data_src);
            ck_assert_uint_eq(entry->weight, LATENCY * entry->samples);
            ck_assert_int_eq((*interval)->threads.items[entry->key.thread].key.pid, kernel->target);
            samples += entry->samples;
        }
    }
    return samples;
}

// The events must be mem-loads and mem-stores, at the default rate of one sample a millisecond.
static void check_samples_on_every_cpu(void)
{
    for (int cpu = 0; cpu < SCRIPTED_CPUS; cpu++) {
        run_access(cpu, LOAD, 0);
        run_access(cpu, STORE, 0);
    }
    const struct window *window = watch_stop(watch);
    ck_assert_uint_eq(samples_of(window, 0, LOAD), 10 * SCRIPTED_CPUS);
    ck_assert_uint_eq(samples_of(window, 1, STORE), 10 * SCRIPTED_CPUS);
}

TEST(skylake_opens_at_the_precision_that_gives_the_exact_ip)
{
    begin(skylake, "mem-loads,mem-stores");
    for (int cpu = 0; cpu < SCRIPTED_CPUS; cpu++) {
        const struct perf_event_attr loads = memory_event(PERF_TYPE_RAW, 0x01cd, cpu).attr;
        ck_assert(loads.precise_ip == 2 && loads.config1 == 30 && loads.inherit);
        ck_assert(loads.sample_type & PERF_SAMPLE_WEIGHT_STRUCT);
        ck_assert(memory_event(PERF_TYPE_RAW, 0x82d0, cpu).attr.precise_ip == 2);
    }
    check_samples_on_every_cpu();
    end();
}

TEST(an_old_kernel_gets_the_plain_weight_without_losing_precision)
{
    struct scripted_machine machine = skylake;
    machine.linux_version = 504;
    machine.unprivileged = true;
    prepare(machine, "mem-loads,mem-stores");
    watch->config.sampling.load_latency = 64;
    watch_open(watch);
    const struct perf_event_attr loads = memory_event(PERF_TYPE_RAW, 0x01cd, 0).attr;
    ck_assert(loads.sample_type & PERF_SAMPLE_WEIGHT);
    ck_assert(loads.precise_ip == 2 && loads.config1 == 64 && loads.exclude_kernel);
    check_samples_on_every_cpu();
    end();
}

TEST(a_pmu_that_refuses_all_precision_gives_a_reason)
{
    struct scripted_pmu without_pebs = *skylake.pmus[0];
    without_pebs.most_precise = 0;
    begin((struct scripted_machine){.pmus = {&without_pebs}, .linux_version = 601},
          "cycles,mem-loads");
    ck_assert_int_eq(watch_event(watch, 1)->state, EVENT_UNAVAILABLE);
    assert_contains(watch_event(watch, 1)->reason, "precise");
    ck_assert_uint_ge(scripted_refusals(kernel, EOPNOTSUPP), 2);
    end();
}

static void check_loads_behind_aux(int cpu)
{
    const struct scripted_event loads = memory_event(PERF_TYPE_RAW, 0x01cd, cpu);
    ck_assert(loads.attr.precise_ip == 2);
    ck_assert_uint_eq(loads.leader->id, scripted_find(kernel, PERF_TYPE_RAW, AUX_CONFIG, cpu).id);
    ck_assert(memory_event(PERF_TYPE_RAW, 0x02cd, cpu).attr.precise_ip == 2);
}

TEST(sapphire_rapids_puts_loads_behind_the_aux_leader, CONCURRENT)
{
    begin(sapphire_rapids, "mem-loads,mem-stores");
    for (int cpu = 0; cpu < SCRIPTED_CPUS; cpu++)
        check_loads_behind_aux(cpu);
    ck_assert_uint_eq(scripted_refusals(kernel, ENODATA), 0);
    watch_toggle(watch, 0);
    run_access(0, LOAD, 0);
    watch_toggle(watch, 0);
    check_samples_on_every_cpu();
    end();
}

TEST(sapphire_rapids_takes_the_group_that_perf_mem_spells_out)
{
    begin(sapphire_rapids, "{cpu/mem-loads-aux/,cpu/mem-loads,ldlat=30/P}");
    ck_assert_uint_eq(memory_event(PERF_TYPE_RAW, 0x01cd, 0).leader->attr.config, AUX_CONFIG);
    run_access(0, LOAD, 0);
    ck_assert_uint_eq(samples_of(watch_stop(watch), 1, LOAD), 10);
    end();
}

TEST(sapphire_rapids_takes_loads_out_of_a_group_that_aux_does_not_lead)
{
    begin(sapphire_rapids, "{cycles,mem-loads}");
    run_access(0, LOAD, 0);
    ck_assert_uint_eq(samples_of(watch_stop(watch), 1, LOAD), 10);
    end();
}

TEST(alder_lake_opens_each_core_types_own_encoding)
{
    begin(alder_lake, "mem-loads,mem-stores");
    for (int cpu = 0; cpu < 2; cpu++) {
        check_loads_behind_aux(cpu);
        const struct scripted_event loads = memory_event(ATOM_TYPE, 0x05d0, cpu + 2);
        ck_assert(loads.attr.precise_ip == 2 && loads.attr.config1 == 30 &&
                  loads.leader->id == loads.id);
        memory_event(ATOM_TYPE, 0x06d0, cpu + 2);
    }
    ck_assert_uint_eq(scripted_refusals(kernel, ENOENT), 0);
    check_samples_on_every_cpu();
    end();
}

TEST(alder_lake_keeps_a_precision_of_3_that_was_asked_for_and_shows_its_cost)
{
    begin(alder_lake, "cpu_atom/mem-loads/ppp,cpu_atom/mem-stores/ppp");
    run_access(2, LOAD, 0);
    const struct window *window = watch_stop(watch);
    ck_assert_uint_eq(samples_of(window, 0, LOAD), 5);
    ck_assert_double_eq(event_figures(&window->summary, 0).running_pct, 50);
    end();
}

TEST(the_throttling_of_loads_is_heard_through_their_aux_leader)
{
    begin(sapphire_rapids, "mem-loads");
    scripted_limit_rate(kernel, 500);
    run_access(0, LOAD, 0);
    ck_assert_uint_eq(watch_stop(watch)->summary.throttled, 1);
    end();
}

TEST(samples_that_pebs_drops_are_not_put_down_to_the_ring)
{
    begin(skylake, "mem-loads");
    scripted_run(kernel, &(struct scripted_work){.time = NS_PER_MS, .collisions = 7});
    const struct summary *summary = &watch_stop(watch)->summary;
    ck_assert_uint_eq(summary->lost, 7);
    assert_contains(watch_notes(watch), "PEBS");
    for (size_t i = 0; i < summary->notes.count; i++)
        assert_lacks(summary->notes.items[i].text, "larger -m");
    end();
}

static struct scripted_machine zen4_on_linux_6_12(void)
{
    struct scripted_machine machine = zen4;
    machine.linux_version = 612;
    return machine;
}

TEST(zen4_opens_ibs_once_for_loads_and_stores_however_they_are_written)
{
    static const char *const lists[] = {"mem-loads,mem-stores", "{mem-loads,mem-stores}",
                                        "mem-loads:P,mem-stores",
                                        "mem-loads/freq=1000/,mem-stores"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        begin(zen4_on_linux_6_12(), lists[i]);
        memory_event(IBS_TYPE, 0, 0);
        check_samples_on_every_cpu();
        for (size_t event = 0; event < 2; event++) {
            const struct event_figures figures = event_figures(&watch->window.summary, event);
            ck_assert(figures.running_pct == 100 && figures.count.kind == VALUE_NULL);
        }
        end();
    }
}

TEST(zen4_shows_that_events_which_cannot_share_ibs_take_turns)
{
    begin(zen4, "mem-loads,mem-stores/freq=500/");
    run_access(0, LOAD, 0);
    const struct window *window = watch_stop(watch);
    ck_assert_uint_eq(samples_of(window, 0, LOAD), 5);
    ck_assert_double_eq(event_figures(&window->summary, 0).running_pct, 50);
    assert_contains(watch_notes(watch), "take turns");
    end();
}

TEST(zen4_shares_ibs_with_an_event_that_is_added_and_outlives_the_first, CONCURRENT)
{
    begin(zen4_on_linux_6_12(), "mem-loads");
    watch_toggle(watch, 0);
    ck_assert(monitor_add_events(watch->monitor, "mem-stores", &watch->error));
    for (int is_removed = 0; is_removed <= 1; is_removed++) {
        if (is_removed)
            monitor_remove_event(watch->monitor, 0);
        watch_restart(watch);
        watch_restart(watch);
        ck_assert(memory_event(IBS_TYPE, 0, 0).enabled);
        run_access(0, LOAD, 0);
        run_access(0, STORE, 0);
        const struct window *window = is_removed ? watch_stop(watch) : watch_for(watch, 3);
        ck_assert_uint_eq(samples_of(window, 0, LOAD), 0);
        ck_assert_uint_eq(samples_of(window, 2, STORE), 10); // after off-cpu
    }
    end();
}

TEST(a_target_that_touches_no_memory_is_not_put_down_to_a_new_kernel)
{
    begin(zen4, "mem-loads");
    write_file("proc/sys/kernel/osrelease", "6.1.0-18-amd64\n");
    for (int i = 0; i < 40; i++)
        run_access(0, 0, 0);
    watch_stop(watch);
    ck_assert(kernel->samples == 400 && !strstr(watch_notes(watch), "Linux 6.1"));
    end();
}

TEST(zen4_on_linux_6_1_samples_whole_cpus_and_keeps_the_targets_loads)
{
    begin(zen4, "mem-loads");
    ck_assert_int_eq(memory_event(IBS_TYPE, 0, 1).pid, -1);
    run_access(1, LOAD, 0);
    run_access(1, STORE, 0);
    run_access(1, LOAD, 1);
    const struct window *window = watch_stop(watch);
    ck_assert_uint_eq(samples_of(window, 0, LOAD), 10);
    // Its count is of every operation of every process, so it is not that of the target's loads.
    ck_assert_int_eq(event_figures(&window->summary, 0).count.kind, VALUE_NULL);
    assert_contains(watch_notes(watch), "CPU-wide");
    end();
}

TEST(zen4_on_linux_6_12_samples_the_task_with_a_period_that_ibs_takes)
{
    prepare(zen4_on_linux_6_12(), "mem-stores");
    watch->config.sampling.period = 2999995;
    watch_open(watch);
    const struct scripted_event stores = memory_event(IBS_TYPE, 0, 0);
    ck_assert_int_eq(stores.pid, kernel->target);
    ck_assert_uint_eq(stores.attr.sample_period, 3000000);
    run_access(0, LOAD, 0);
    run_access(0, STORE, 0);
    ck_assert_uint_eq(samples_of(watch_stop(watch), 0, STORE), 10);
    end();
}

TEST(zen4_without_privilege_needs_the_software_filter)
{
    struct scripted_machine machine = zen4;
    machine.unprivileged = true;
    machine.linux_version = 612;
    begin(machine, "cycles,mem-loads");
    ck_assert_int_eq(watch_event(watch, 1)->state, EVENT_UNAVAILABLE);
    assert_contains(watch_event(watch, 1)->reason, "perf_event_paranoid");
    end();

    machine.linux_version = LINUX_IBS_SWFILT;
    begin(machine, "mem-loads");
    const struct perf_event_attr loads = memory_event(IBS_TYPE, 0, 0).attr;
    ck_assert(loads.exclude_kernel && loads.config2 == 1);
    end();
}
