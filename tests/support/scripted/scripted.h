// A scripted kernel, for what no real kernel at hand can show. It takes or refuses attrs by the
// rules of a given CPU and Linux version, and writes real records into real rings. Its one task is
// a real process that sleeps, and that "runs" only when the test says so.
#pragma once

#include "pmu/abi/kernel.h"
#include "util/vector.h"

#include <pthread.h>

enum { SCRIPTED_CPUS = 4 };
// The first versions with each feature.
enum {
    LINUX_WEIGHT_STRUCT = 512,
    LINUX_FORMAT_LOST = 600,
    LINUX_IBS_PER_TASK = 602,
    LINUX_INHERITED_READ = 612,
    LINUX_IBS_SWFILT = 614,
};

enum scripted_quirk {
    QUIRK_LOADS_NEED_AUX = 1, // and they fail their counter constraints at precise_ip 3
    QUIRK_IBS = 2,
    QUIRK_ONE_MOST_PRECISE = 4, // only one counter takes events at precise_ip 3
};

struct scripted_pmu {
    const char *name;
    uint32_t type;
    const char *cpus; // of a core type; NULL for every CPU
    unsigned counters, most_precise, quirks;
    uint64_t rate;            // of every event, per microsecond
    uint64_t loads, stores;   // the configs that carry memory data
    const char *const *files; // in sysfs: a name, its text, and so on up to NULL
};

struct scripted_machine {
    const struct scripted_pmu *pmus[2];
    unsigned linux_version; // 601 for 6.1
    bool unprivileged;      // at perf_event_paranoid 2
};

// These run Linux 6.1. Alder Lake has performance cores 0-1 and efficient cores 2-3.
extern const struct scripted_machine skylake, sapphire_rapids, alder_lake, zen4;

// One call of perf_event_open.
struct scripted_event {
    struct perf_event_attr attr;
    pid_t pid;
    int cpu;
    int refusal;                    // the errno, or 0 if it opened
    int fd;                         // -1 unless it is open now
    const struct scripted_pmu *pmu; // NULL for a software event
    struct scripted_event *leader;  // itself, outside a group
    struct scripted_event *output;  // whose ring it writes to, or NULL
    struct perf_event_mmap_page *ring;
    bool enabled;
    uint64_t id, count, time_enabled, time_running;
    uint64_t sampled_at; // the count at the last sample
};

// A stretch of the task's time on one CPU, all in one instruction.
struct scripted_work {
    int cpu;
    uint64_t time, ip;
    uint64_t address, data_src; // a data_src of 0 touches no memory
    uint32_t weight;
    uint64_t collisions;   // samples of each precise event that PEBS drops
    int32_t other_process; // if not 0, the pid of some other process that does the work instead
};

struct scripted {
    struct kernel kernel;
    struct scripted_machine machine;
    pid_t target;
    pthread_mutex_t lock;
    VECTOR(struct scripted_event *) events; // in the order of their opening
    uint64_t rate_limit;
    unsigned context_swaps; // so many of the next members find their leader gone to another task
    uint64_t samples, throttles; // records written
};

// Writes the machine's /proc and /sys into the current folder.
struct scripted *scripted_create(const struct scripted_machine *machine);
// Fails the test if a descriptor or a ring was left open.
void scripted_free(struct scripted *scripted);
void scripted_run(struct scripted *scripted, const struct scripted_work *work);
// Sets perf_event_max_sample_rate, as the kernel does when its interrupts take too long.
void scripted_limit_rate(struct scripted *scripted, uint64_t rate);

// A copy of the event that is open on a CPU with that type and config. There must be exactly one.
struct scripted_event scripted_find(struct scripted *scripted, uint32_t type, uint64_t config,
                                    int cpu);
// How many calls were refused with that errno.
size_t scripted_refusals(struct scripted *scripted, int code);
