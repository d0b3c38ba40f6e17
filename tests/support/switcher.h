// Runs of the `switcher` workload, which switches often enough to be given a lighter method.
#pragma once

#include "tests/support/process.h"

// Part of the note that a lighter method leaves.
#define LIGHTER "the target switches often"

pid_t start_switcher(const char *mode);
// The second of two intervals, by which time the method has settled.
const json_t *settled(const char *arguments, double seconds);

bool is_lighter(const json_t *table);
bool is_estimated(const json_t *object);
double samples_with(const json_t *table, const char *column, const char *text);
