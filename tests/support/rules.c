#include "tests/support/rules.h"

#include "core/findings/findings.h"
#include "util/clock.h"

const char *findings_in(struct interval *interval)
{
    CLEANUP(window_free) struct window window = {0};
    window_of_interval(interval, &window);
    CLEANUP(findings_free) struct findings findings = {0};
    ck_assert(findings_update(&findings, &(struct query_input){.window = &window}));
    const char *text = "";
    for_each (finding, &findings)
        text = format("%s%s%s: %s", text, *text ? "|" : "", finding_kind_name(finding->kind),
                      buffer_text(&finding->text));
    interval_free(interval);
    return text;
}

void add_lock_wait(struct interval *interval, int32_t tid, int32_t holder, uint64_t address,
                   uint32_t flags, uint64_t ms)
{
    sketch_add(interval, .event = OFF_CPU, .tid = tid, .comm = format("t%d", tid),
               .reason = WAIT_FUTEX, .address = address, .holder = holder,
               .flags = WAIT_ON_LOCK | flags, .period = ms * NS_PER_MS);
}

const char *findings_with_condition(const char *stack, int32_t busy_waker)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_thread(interval, .tid = 102, .comm = "t102")->running = NS_PER_SECOND;
    sketch_add(interval, .event = OFF_CPU, .tid = 101, .comm = "t101", .stack = stack,
               .reason = WAIT_FUTEX, .address = LOCK_ADDRESS, .flags = WAIT_FOR_EVENT,
               .waker = busy_waker, .samples = 10, .period = NS_PER_SECOND);
    return findings_in(interval);
}
