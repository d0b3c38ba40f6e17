// Runs the findings' rules on intervals built by hand.
#pragma once

#include "tests/support/sketch.h"

// As "kind: text|kind: text". It frees the interval.
const char *findings_in(struct interval *interval);
void add_lock_wait(struct interval *interval, int32_t tid, int32_t holder, uint64_t address,
                   uint32_t flags, uint64_t ms);
// One thread waits on a condition for the whole second, beside a busy one whose tid is 102.
const char *findings_with_condition(const char *stack, int32_t busy_waker);
