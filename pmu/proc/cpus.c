// In a container, lxcfs and the like replace the `online` file with a list that is cut short or
// numbered from zero. They leave `possible` and `offline` alone, which tell the same.
#include "pmu/proc/cpus.h"

#include "util/intern.h"

static const char CPU_FOLDER[] = "devices/system/cpu";

static bool read_any_list(const struct kernel *kernel, const char *folder, const char *file,
                          struct cpuset *cpus)
{
    AUTO_BUFFER struct buffer content = {0};
    return kernel_read_sys(kernel, &content, "%s/%s", folder, file) &&
           cpuset_parse(buffer_text(&content), cpus);
}

bool cpus_read_list(const struct kernel *kernel, const char *folder, const char *file,
                    struct cpuset *cpus)
{
    struct cpuset found;
    if (!read_any_list(kernel, folder, file, &found) || !cpuset_count(&found))
        return false;
    *cpus = found;
    return true;
}

static bool read_all_but_offline(const struct kernel *kernel, struct cpuset *online)
{
    struct cpuset offline;
    if (!read_any_list(kernel, CPU_FOLDER, "offline", &offline) ||
        !cpus_read_list(kernel, CPU_FOLDER, "possible", online))
        return false;
    cpuset_subtract(online, &offline);
    return cpuset_count(online) > 0;
}

bool cpus_read_online(const struct kernel *kernel, struct cpuset *online)
{
    if (!read_all_but_offline(kernel, online) &&
        !cpus_read_list(kernel, CPU_FOLDER, "online", online))
        return false;
    // Even where the whole folder is replaced, a CPU that we may run on is online.
    if (kernel->add_allowed_cpus)
        kernel->add_allowed_cpus(online);
    return true;
}

bool cpus_have_tickless(const struct kernel *kernel)
{
    struct cpuset tickless;
    return cpus_read_list(kernel, CPU_FOLDER, "nohz_full", &tickless);
}

const char *cpus_explain_false_list(const struct kernel *kernel)
{
    struct cpuset listed, online;
    if (!cpus_read_list(kernel, CPU_FOLDER, "online", &listed) ||
        !cpus_read_online(kernel, &online) || memcmp(&listed, &online, sizeof online) == 0)
        return NULL;
    AUTO_BUFFER struct buffer listed_text = {0}, online_text = {0};
    cpuset_format(&listed, &listed_text);
    cpuset_format(&online, &online_text);
    return intern_format("the list of online CPUs says %s, as a container's may, but the kernel "
                         "has %s; give -C the kernel's numbers, which are also the ones shown",
                         buffer_text(&listed_text), buffer_text(&online_text));
}
