#include "tui/selftest/machine.h"

#include "pmu/proc/cpus.h"
#include "pmu/proc/pmus.h"
#include "util/clock.h"

#include <stdlib.h>
#include <unistd.h>

// `otherwise` where the file is missing, or holds a word such as "max".
static uint64_t read_number(const struct kernel *kernel, const char *folder, const char *file,
                            uint64_t otherwise)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!kernel_read_sys(kernel, &text, "%s/%s", folder, file))
        return otherwise;
    char *end;
    const uint64_t number = strtoull(buffer_text(&text), &end, 10);
    return end == buffer_text(&text) ? otherwise : number;
}

void machine_read_caches(const struct kernel *kernel, int cpu, struct cpu_caches *caches)
{
    *caches = (struct cpu_caches){0};
    AUTO_BUFFER struct buffer type = {0};
    for (int index = 0;; index++) {
        AUTO_FREE char *folder = alloc_format("devices/system/cpu/cpu%d/cache/index%d", cpu, index);
        if (!kernel_read_sys(kernel, &type, "%s/type", folder))
            return;
        const uint64_t level = read_number(kernel, folder, "level", 0);
        if (!level || level > CACHE_LEVELS || strstr(buffer_text(&type), "Instruction"))
            continue;
        caches->level[level].size = (size_t)read_number(kernel, folder, "size", 0) << 10;
        cpus_read_list(kernel, folder, "shared_cpu_list", &caches->level[level].cpus);
    }
}

int machine_other_core(const struct kernel *kernel, int cpu)
{
    struct cpu_caches caches;
    machine_read_caches(kernel, cpu, &caches);
    struct cpuset others = {0};
    real_kernel.add_allowed_cpus(&others);
    cpuset_add(&caches.level[1].cpus, cpu);
    cpuset_subtract(&others, &caches.level[1].cpus);
    cpuset_subtract(&others, &caches.level[2].cpus);
    cpuset_for_each (other, &others)
        if (cpuset_has(&caches.level[3].cpus, other))
            return other;
    return cpuset_next(&others, -1);
}

static const struct memory_controller {
    const char *line, *mount, *limit, *usage; // `line` is what precedes the path in /proc
} CONTROLLERS[] = {
    {"0::", "fs/cgroup", "memory.max", "memory.current"},
    {"0::", "fs/cgroup", "memory.high", "memory.current"},
    {":memory:", "fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes"},
};

static uint64_t spare_in_groups(const struct kernel *kernel, const char *groups,
                                const struct memory_controller *controller)
{
    uint64_t spare = UINT64_MAX;
    const char *path = strstr(groups, controller->line);
    if (!path)
        return spare;
    path += strlen(controller->line);
    AUTO_FREE char *folder =
        alloc_format("%s%.*s/", controller->mount, (int)strcspn(path, "\n"), path);
    for (char *slash; (slash = strrchr(folder + strlen(controller->mount), '/'));) {
        *slash = '\0';
        const uint64_t limit = read_number(kernel, folder, controller->limit, UINT64_MAX);
        const uint64_t usage = read_number(kernel, folder, controller->usage, 0);
        spare = MIN(spare, limit - MIN(limit, usage));
    }
    return spare;
}

uint64_t machine_spare_memory(const struct kernel *kernel)
{
    static const char label[] = "MemAvailable:";
    AUTO_BUFFER struct buffer text = {0};
    const char *line =
        kernel_read_proc(kernel, &text, "meminfo") ? strstr(buffer_text(&text), label) : NULL;
    uint64_t spare = line ? strtoull(line + strlen(label), NULL, 10) << 10 : 0;
    if (!kernel_read_proc(kernel, &text, "self/cgroup"))
        return spare;
    for (size_t i = 0; i < COUNT_OF(CONTROLLERS); i++) {
        const uint64_t in_groups = spare_in_groups(kernel, buffer_text(&text), &CONTROLLERS[i]);
        spare = MIN(spare, in_groups);
    }
    return spare;
}

uint64_t machine_time_taken(const struct kernel *kernel, int cpu)
{
    enum { IRQ_FIELD = 5, STEAL_FIELD = 7 }; // softirq lies between them
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *label = alloc_format("\ncpu%d ", cpu);
    char *at = kernel_read_proc(kernel, &text, "stat") ? strstr(buffer_text(&text), label) : NULL;
    if (!at)
        return 0;
    at += strlen(label);
    uint64_t ticks = 0;
    for (int field = 0; field <= STEAL_FIELD; field++) {
        const uint64_t value = strtoull(at, &at, 10);
        ticks += field >= IRQ_FIELD ? value : 0;
    }
    return clock_ticks_to_ns(ticks);
}

bool machine_has_ibs(const struct kernel *kernel)
{
    CLEANUP(pmu_list_free) struct pmu_list pmus = {0};
    pmu_list_load(&pmus, kernel);
    for_each (pmu, &pmus.list)
        if (pmu->kind == PMU_IBS)
            return true;
    return false;
}
