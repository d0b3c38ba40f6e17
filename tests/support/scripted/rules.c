// What perf_event_open refuses, and with which errno, in the kernel's order of checking.
#include "tests/support/scripted/internal.h"

#include "util/cpuset.h"

#include <errno.h>
#include <unistd.h>

enum { PMU_TYPE_SHIFT = 32, IBS_SHORTEST_PERIOD = 144 };

bool scripted_pmu_has_cpu(const struct scripted_pmu *pmu, int cpu)
{
    struct cpuset cpus;
    return !pmu || !pmu->cpus || (cpuset_parse(pmu->cpus, &cpus) && cpuset_has(&cpus, cpu));
}

unsigned scripted_group_size(const struct scripted *scripted, const struct scripted_event *leader)
{
    unsigned size = 0;
    for_each (event, &scripted->events)
        size += (*event)->fd >= 0 && (*event)->leader == leader && (*event)->pmu;
    return size;
}

static int judge_layout(const struct scripted *scripted, const struct perf_event_attr *attr)
{
    const unsigned version = scripted->machine.linux_version;
    const uint64_t fields = attr->sample_type;
    if ((fields & PERF_SAMPLE_WEIGHT_STRUCT) &&
        (version < LINUX_WEIGHT_STRUCT || (fields & PERF_SAMPLE_WEIGHT)))
        return EINVAL;
    if ((attr->read_format & PERF_FORMAT_LOST) && version < LINUX_FORMAT_LOST)
        return EINVAL;
    if (attr->inherit && (fields & PERF_SAMPLE_READ) && version < LINUX_INHERITED_READ)
        return EINVAL;
    return attr->freq && attr->sample_freq > scripted->rate_limit ? EINVAL : 0;
}

static int judge_target(const struct scripted *scripted, const struct scripted_event *event)
{
    if (scripted->machine.unprivileged && (!event->attr.exclude_kernel || event->pid == -1))
        return EACCES;
    if (event->cpu >= SCRIPTED_CPUS || (event->pid == -1 && event->cpu == -1))
        return EINVAL;
    return event->pid > 0 && event->pid != scripted->target && event->pid != getpid() ? ESRCH : 0;
}

static int find_pmu(const struct scripted *scripted, struct scripted_event *event)
{
    uint64_t type = event->attr.type;
    if (type == PERF_TYPE_SOFTWARE)
        return 0;
    // A generic event that names no PMU goes to the first core type alone.
    if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
        type = event->attr.config >> PMU_TYPE_SHIFT ?: PERF_TYPE_RAW;
    for (size_t i = 0; i < COUNT_OF(scripted->machine.pmus); i++)
        if (scripted->machine.pmus[i] && scripted->machine.pmus[i]->type == type)
            event->pmu = scripted->machine.pmus[i];
    return event->pmu && (event->cpu < 0 || scripted_pmu_has_cpu(event->pmu, event->cpu)) ? 0
                                                                                          : ENOENT;
}

static int judge_ibs(const struct scripted *scripted, const struct scripted_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    const unsigned version = scripted->machine.linux_version;
    const bool filters = version >= LINUX_IBS_SWFILT && (attr->config2 & 1);
    if (event->pid != -1 && version < LINUX_IBS_PER_TASK)
        return EINVAL;
    if (attr->exclude_guest || attr->exclude_host || attr->exclude_idle)
        return EINVAL;
    if (!filters && (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv))
        return EINVAL;
    return !attr->sample_period || (!attr->freq && attr->sample_period < IBS_SHORTEST_PERIOD)
               ? EINVAL
               : 0;
}

static int judge_precision(const struct scripted_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    if (attr->precise_ip > event->pmu->most_precise)
        return EOPNOTSUPP;
    if (attr->precise_ip && !attr->sample_period)
        return EINVAL;
    if (!(event->pmu->quirks & QUIRK_LOADS_NEED_AUX) || attr->config != event->pmu->loads)
        return 0;
    if ((attr->sample_type & PERF_SAMPLE_DATA_SRC) &&
        event->leader->attr.config != SCRIPTED_AUX_CONFIG)
        return ENODATA;
    return attr->precise_ip == 3 ? EINVAL : 0;
}

static int judge_membership(const struct scripted *scripted, const struct scripted_event *event)
{
    const struct scripted_event *leader = event->leader;
    if (leader->leader != leader || leader->cpu != event->cpu || leader->pid != event->pid ||
        leader->attr.inherit != event->attr.inherit ||
        leader->attr.clockid != event->attr.clockid || event->attr.pinned || event->attr.exclusive)
        return EINVAL;
    if (!event->pmu)
        return 0;
    for_each (other, &scripted->events)
        if ((*other)->fd >= 0 && (*other)->leader == leader && (*other)->pmu &&
            (*other)->pmu != event->pmu)
            return EINVAL;
    return scripted_group_size(scripted, leader) >= event->pmu->counters ? EINVAL : 0;
}

int scripted_judge(const struct scripted *scripted, struct scripted_event *event)
{
    int code = judge_layout(scripted, &event->attr)
                   ?: judge_target(scripted, event) ?: find_pmu(scripted, event);
    if (!code && event->pmu)
        code = event->pmu->quirks & QUIRK_IBS ? judge_ibs(scripted, event) : judge_precision(event);
    if (!code && event->leader != event)
        code = judge_membership(scripted, event);
    return code;
}
