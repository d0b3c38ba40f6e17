#include "core/feed/overhead.h"

#include "util/clock.h"

// An estimate never leaves the target less than this share of its CPU time as its own.
#define LEAST_OWN_SHARE 0.1
// Any more comes of timing an interrupt on a crowded CPU.
#define MOST_INTERRUPT_SHARE 0.6

enum { SWITCHES_FOR_AN_AVERAGE = 32 };

struct activity_totals activity_since(const struct activity_totals *now,
                                      const struct activity_totals *earlier)
{
    return (struct activity_totals){now->running - earlier->running,
                                    now->switches - earlier->switches,
                                    now->recorded_switches - earlier->recorded_switches,
                                    now->handovers - earlier->handovers,
                                    now->checked_switches - earlier->checked_switches,
                                    now->switch_time - earlier->switch_time,
                                    now->sampled_wakeups - earlier->sampled_wakeups};
}

void overhead_begin(struct overhead_estimate *estimate, struct session *session,
                    const struct collector *collector)
{
    *estimate = (struct overhead_estimate){session, collector, .at_last_cut = collector->totals};
}

// Where events are on threads, the target's schedstat shows what the exact method costs.
static bool is_shown(const struct overhead_estimate *estimate)
{
    return session_facts(estimate->session)->costs_per_thread && estimate->missed_time > 0;
}

void overhead_measure_switch_costs(struct overhead_estimate *estimate)
{
    if (estimate->has_switch_costs)
        return;
    for (enum method method = is_shown(estimate) ? METHOD_LIGHT : METHOD_EXACT;
         method < METHOD_COUNT; method++)
        if (!session_time_switches(estimate->session, method, &estimate->switch_costs[method]))
            return;
    estimate->has_switch_costs = true;
}

void overhead_forget_switch_costs(struct overhead_estimate *estimate)
{
    estimate->has_switch_costs = false;
    estimate->missed_time = 0;
}

void overhead_forget_sample_costs(struct overhead_estimate *estimate)
{
    memset(estimate->has_sample_cost, 0, sizeof estimate->has_sample_cost);
}

void overhead_observe(struct overhead_estimate *estimate, const struct activity_totals *activity)
{
    if (activity->recorded_switches >= SWITCHES_FOR_AN_AVERAGE)
        estimate->handover_share =
            (double)activity->handovers / (double)activity->recorded_switches;
    const bool has_enough =
        activity->checked_switches >= (estimate->missed_time > 0 ? SWITCHES_FOR_AN_AVERAGE : 1);
    if (has_enough && session_facts(estimate->session)->method == METHOD_EXACT)
        estimate->missed_time = (double)activity->switch_time / (double)activity->checked_switches;
}

// The scheduler charges a switch to the thread that comes in, so the outgoing thread's part costs
// the target only on a handover.
static double cost_to_target(const struct overhead_estimate *estimate, struct switch_cost cost)
{
    return cost.in + estimate->handover_share * cost.out;
}

static double calibrated_time(const struct overhead_estimate *estimate,
                              const struct activity_totals *activity, enum method method,
                              double duty)
{
    const double switches = (double)activity->switches;
    const struct method_cost *cost = &estimate->switch_costs[method];
    // While part-time events slow a target down, it makes fewer switches.
    const double full_time = switches * cost_to_target(estimate, cost->part_time);
    const double slowdown = 1 + full_time / (double)MAX(activity->running, 1);
    return switches * cost_to_target(estimate, cost->always) + duty * full_time / slowdown;
}

// Calibration runs on a CPU that has just woken, which can be much slower than a busy one. Where
// the target switches faster than the calibrated times would allow, they are scaled to fit.
static double scale_to_target(const struct overhead_estimate *estimate,
                              const struct activity_totals *activity, double duty)
{
    const enum method method = session_facts(estimate->session)->method;
    const double least = (double)activity->switches * estimate->switch_costs[method].bare +
                         calibrated_time(estimate, activity, method, duty);
    return least > (double)activity->running ? (double)activity->running / least : 1;
}

static double time_added_by_switches(const struct overhead_estimate *estimate,
                                     const struct activity_totals *activity, double duty_now,
                                     enum method method, double duty)
{
    // Events on threads take up nearly all of the time between a switch's two records. Writing the
    // records comes on top.
    if (method == METHOD_EXACT && is_shown(estimate)) {
        const double records = estimate->switch_costs[METHOD_LIGHT].always.in -
                               estimate->switch_costs[METHOD_NO_SWITCHES].always.in;
        return (double)activity->switches * (estimate->missed_time + MAX(records, 0));
    }
    return calibrated_time(estimate, activity, method, duty) *
           scale_to_target(estimate, activity, duty_now);
}

double overhead_predict(const struct overhead_estimate *estimate,
                        const struct activity_totals *activity, double duty_now, enum method method,
                        double duty)
{
    const double running = (double)MAX(activity->running, 1);
    const double sampling = running * estimate->sampling_share;
    const double added_now =
        sampling + time_added_by_switches(estimate, activity, duty_now,
                                          session_facts(estimate->session)->method, duty_now);
    const double own = MAX(running - added_now, running * LEAST_OWN_SHARE);
    return 100 * (sampling + time_added_by_switches(estimate, activity, duty_now, method, duty)) /
           own;
}

// Idle CPUs are sampled too, at no cost to anyone.
static uint64_t count_idle_samples(const struct interval *part, size_t event)
{
    uint64_t samples = 0;
    for_each (entry, &part->entries)
        if (entry->key.event == event && part->threads.items[entry->key.thread].key.tid == 0)
            samples += entry->samples;
    return samples;
}

static double sample_cost(struct overhead_estimate *estimate, size_t event)
{
    if (!estimate->has_sample_cost[event])
        estimate->sample_costs[event] = session_time_sample(estimate->session, event);
    estimate->has_sample_cost[event] = true;
    return estimate->sample_costs[event];
}

double overhead_interrupt_share(struct overhead_estimate *estimate)
{
    const struct event_infos *events = &session_facts(estimate->session)->events;
    double share = 0;
    for (size_t event = 0; event < events->count; event++) {
        const uint64_t frequency = session_spell_frequency(estimate->session, event);
        if (frequency)
            share += (double)frequency * sample_cost(estimate, event) / NS_PER_SECOND;
    }
    return MIN(share, MOST_INTERRUPT_SHARE);
}

// A thread's clock also interrupts the code that it leaves out, such as the kernel's for a user.
static double count_clock_interrupts(const struct overhead_estimate *estimate,
                                     const struct reading *reading, size_t event, double duty)
{
    if (!event_properties(reading->info.kind).is_cpu_time)
        return 0;
    const double count = (double)reading->total.count;
    if (reading->info.sample_period)
        return count / (double)reading->info.sample_period;
    const double in_spells = (double)session_spell_frequency(estimate->session, event);
    return count / NS_PER_SECOND *
           (in_spells > 0 ? in_spells * duty : (double)reading->info.sample_freq);
}

static double time_added_by_samples(struct overhead_estimate *estimate, const struct interval *part,
                                    double duty)
{
    double added = 0;
    for (size_t event = 0; event < part->summary.events.count; event++) {
        const struct reading *reading = &part->summary.events.items[event];
        if (!reading->samples || event_properties(reading->info.kind).is_waiting)
            continue;
        double samples = (double)reading->samples;
        if (reading->info.system_scope || !session_facts(estimate->session)->costs_per_thread)
            samples = MAX(samples - (double)count_idle_samples(part, event), 0);
        else
            samples = MAX(samples, count_clock_interrupts(estimate, reading, event, duty));
        added += samples * sample_cost(estimate, event);
    }
    return added;
}

// The waker pays for a sample of a wake-up.
static double time_added_by_wakeups(struct overhead_estimate *estimate, uint64_t samples)
{
    if (samples && !estimate->has_wakeup_cost)
        estimate->wakeup_cost = session_time_tracepoint(estimate->session);
    estimate->has_wakeup_cost |= samples > 0;
    return (double)samples * estimate->wakeup_cost;
}

void overhead_add_to(struct overhead_estimate *estimate, struct interval *part, double duty)
{
    const struct activity_totals *totals = &estimate->collector->totals;
    const struct activity_totals activity = activity_since(totals, &estimate->at_last_cut);
    estimate->at_last_cut = *totals;
    overhead_observe(estimate, &activity);
    const double running = (double)activity.running,
                 sampling = time_added_by_samples(estimate, part, duty) +
                            time_added_by_wakeups(estimate, activity.sampled_wakeups);
    const double added =
        sampling + time_added_by_switches(estimate, &activity, duty,
                                          session_facts(estimate->session)->method, duty);
    if (activity.running)
        estimate->sampling_share = MIN(sampling / running, 1 - LEAST_OWN_SHARE);
    part->summary.overhead = (struct overhead){
        true, (uint64_t)MIN(added, running * (1 - LEAST_OWN_SHARE)), activity.running};
}
