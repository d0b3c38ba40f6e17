// The machine that a run measured, and the pmutop that measured it. A plain value: copy it freely.
#pragma once

#include "pmu/abi/kernel.h"

// Strings are interned, and NULL where unknown.
struct host {
    const char *name;
    const char *kernel;  // its release, as `uname -r` gives it
    const char *cpu;     // the model's name
    uint32_t cpus;       // those online; 0 where unknown
    const char *version; // pmutop's
};

// This machine.
struct host host_read(const struct kernel *kernel);
// Appends one line, unescaped, as in "web1, Linux 6.1.0, AMD EPYC, 2 CPUs, pmutop 0.2.0".
void host_describe(struct buffer *out, const struct host *host);
