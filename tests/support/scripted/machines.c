// The CPUs that the scripted kernel can be, with their encodings as Linux publishes them in sysfs.
#include "tests/support/scripted/scripted.h"

#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define INTEL_FILES(...)                                                               \
    FILES("format/event", "config:0-7", "format/umask", "config:8-15", "format/ldlat", \
          "config1:0-15", "caps/max_precise", "3", __VA_ARGS__)
#define GOLDEN_COVE                                                                               \
    .type = PERF_TYPE_RAW, .counters = 8, .most_precise = 3, .quirks = QUIRK_LOADS_NEED_AUX,      \
    .rate = 4000, .loads = 0x01cd, .stores = 0x02cd,                                              \
    .files = INTEL_FILES("events/mem-loads", "event=0xcd,umask=0x1,ldlat=3", "events/mem-stores", \
                         "event=0xcd,umask=0x2", "events/mem-loads-aux", "event=0x03,umask=0x82")

static const struct scripted_pmu skylake_core = {
    .name = "cpu",
    .type = PERF_TYPE_RAW,
    .counters = 4,
    .most_precise = 3,
    .rate = 3000,
    .loads = 0x01cd,
    .stores = 0x82d0,
    .files = INTEL_FILES("events/mem-loads", "event=0xcd,umask=0x1,ldlat=3", "events/mem-stores",
                         "event=0xd0,umask=0x82"),
};

static const struct scripted_pmu server_core = {.name = "cpu", GOLDEN_COVE};
static const struct scripted_pmu performance_core = {
    .name = "cpu_core", .cpus = "0-1", GOLDEN_COVE};

static const struct scripted_pmu efficient_core = {
    .name = "cpu_atom",
    .type = 10,
    .cpus = "2-3",
    .counters = 6,
    .most_precise = 3,
    .quirks = QUIRK_ONE_MOST_PRECISE,
    .rate = 2000,
    .loads = 0x05d0,
    .stores = 0x06d0,
    .files = INTEL_FILES("events/mem-loads", "event=0xd0,umask=0x5,ldlat=3", "events/mem-stores",
                         "event=0xd0,umask=0x6"),
};

static const struct scripted_pmu zen_core = {
    .name = "cpu",
    .type = PERF_TYPE_RAW,
    .counters = 6,
    .rate = 3000,
    .files = FILES("format/event", "config:0-7,32-35", "format/umask", "config:8-15",
                   "caps/max_precise", "0"),
};

static const struct scripted_pmu zen_ibs = {
    .name = "ibs_op",
    .type = 11,
    .counters = 1,
    .most_precise = 2,
    .quirks = QUIRK_IBS,
    .rate = 3000,
    .files = FILES("format/cnt_ctl", "config:19", "format/l3missonly", "config:16"),
};

const struct scripted_machine skylake = {.pmus = {&skylake_core}, .linux_version = 601};
const struct scripted_machine sapphire_rapids = {.pmus = {&server_core}, .linux_version = 601};
const struct scripted_machine alder_lake = {.pmus = {&performance_core, &efficient_core},
                                            .linux_version = 601};
const struct scripted_machine zen4 = {.pmus = {&zen_core, &zen_ibs}, .linux_version = 601};
