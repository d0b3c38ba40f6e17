// Which CPUs are online, by the numbers that perf_event_open takes.
#pragma once

#include "pmu/abi/kernel.h"
#include "util/cpuset.h"

// Reads a list of CPUs under /sys, such as "online" in "devices/system/cpu". False, and `cpus` is
// left alone, where it is missing or empty.
bool cpus_read_list(const struct kernel *kernel, const char *folder, const char *file,
                    struct cpuset *cpus);
// False where sysfs does not say.
bool cpus_read_online(const struct kernel *kernel, struct cpuset *online);
// Whether some CPU stops its tick while it runs a task, as with the boot option nohz_full.
bool cpus_have_tickless(const struct kernel *kernel);
// What to tell a user whose list of online CPUs is not the kernel's. Interned, or NULL.
const char *cpus_explain_false_list(const struct kernel *kernel);
