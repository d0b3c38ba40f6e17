// The scripted kernel's system calls, and its /proc and /sys.
#include "tests/support/scripted/internal.h"

#include "tests/support/process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

// The calls get a const kernel, which is the first member of a scripted one that is not const.
static struct scripted *scripted_of(const struct kernel *kernel)
{
    return (struct scripted *)(uintptr_t)kernel;
}

static int refuse(int code)
{
    errno = code;
    return -1;
}

static struct scripted_event *event_of(const struct scripted *scripted, long fd)
{
    for_each (event, &scripted->events)
        if (fd >= 0 && (*event)->fd == fd)
            return *event;
    return NULL;
}

static int redirect(struct scripted_event *event, struct scripted_event *owner)
{
    if (!owner)
        return EBADF;
    if (!owner->ring || event->ring || owner->cpu != event->cpu ||
        owner->attr.clockid != event->attr.clockid || (event->cpu < 0 && event->attr.inherit))
        return EINVAL;
    event->output = owner;
    return 0;
}

static int open_event(const struct kernel *kernel, struct perf_event_attr *attr, pid_t pid, int cpu,
                      int group_fd, unsigned long flags)
{
    struct scripted *scripted = scripted_of(kernel);
    LOCK_SCRIPTED(scripted);
    struct scripted_event *other = event_of(scripted, group_fd);
    if (group_fd >= 0 && !other)
        return refuse(EBADF);
    struct scripted_event *event =
        *vector_push(&scripted->events, alloc_one(struct scripted_event));
    *event = (struct scripted_event){
        .attr = *attr,
        .pid = pid,
        .cpu = cpu,
        .fd = -1,
        .leader = other && !(flags & PERF_FLAG_FD_NO_GROUP) ? other : event,
        .enabled = !attr->disabled,
        .id = scripted->events.count,
    };
    event->refusal = scripted_judge(scripted, event);
    if (event->leader != event && pid == scripted->target && scripted->context_swaps) {
        scripted->context_swaps--;
        event->refusal = EINVAL;
    }
    if (!event->refusal && (flags & PERF_FLAG_FD_OUTPUT))
        event->refusal = redirect(event, other);
    if (event->refusal)
        return refuse(event->refusal);
    event->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return event->fd;
}

static int control_event(const struct kernel *kernel, int fd, unsigned long request,
                         unsigned long argument)
{
    struct scripted *scripted = scripted_of(kernel);
    LOCK_SCRIPTED(scripted);
    struct scripted_event *event = event_of(scripted, fd);
    if (!event)
        return refuse(EBADF);
    switch (request) {
    case PERF_EVENT_IOC_ID:
        *(uint64_t *)argument = event->id;
        return 0;
    case PERF_EVENT_IOC_SET_OUTPUT: {
        const int code = redirect(event, event_of(scripted, (long)argument));
        return code ? refuse(code) : 0;
    }
    case PERF_EVENT_IOC_ENABLE:
    case PERF_EVENT_IOC_DISABLE:
        for_each (other, &scripted->events)
            if (argument & PERF_IOC_FLAG_GROUP ? (*other)->leader == event->leader
                                               : *other == event)
                (*other)->enabled = request == PERF_EVENT_IOC_ENABLE;
        return 0;
    default:
        return refuse(ENOTTY);
    }
}

static ssize_t read_event(const struct kernel *kernel, int fd, void *values, size_t size)
{
    struct scripted *scripted = scripted_of(kernel);
    LOCK_SCRIPTED(scripted);
    const struct scripted_event *event = event_of(scripted, fd);
    if (!event)
        return refuse(EBADF);
    struct words words = {0};
    scripted_encode_values(scripted, event, &words);
    const size_t length = words.count * sizeof words.items[0];
    if (size < length)
        return refuse(ENOSPC);
    memcpy(values, words.items, length);
    return (ssize_t)length;
}

static void close_event(const struct kernel *kernel, int fd)
{
    struct scripted *scripted = scripted_of(kernel);
    LOCK_SCRIPTED(scripted);
    struct scripted_event *event = event_of(scripted, fd);
    ck_assert_msg(event, "descriptor %d was closed, but is not open", fd);
    close(fd);
    event->fd = -1;
}

static void *map_ring(const struct kernel *kernel, int fd, size_t size)
{
    struct scripted *scripted = scripted_of(kernel);
    LOCK_SCRIPTED(scripted);
    struct scripted_event *event = event_of(scripted, fd);
    const size_t page = (size_t)getpagesize(), data_size = size - page;
    if (!event || event->output || data_size < page || !powerof2(data_size)) {
        errno = EINVAL;
        return NULL;
    }
    event->ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(event->ring != MAP_FAILED);
    event->ring->data_offset = page;
    event->ring->data_size = data_size;
    event->output = event;
    return event->ring;
}

static void unmap_ring(const struct kernel *kernel, void *ring, size_t size)
{
    struct scripted *scripted = scripted_of(kernel);
    LOCK_SCRIPTED(scripted);
    for_each (event, &scripted->events)
        if ((*event)->ring == ring)
            (*event)->ring = NULL;
    munmap(ring, size);
}

static void publish_pmu(const struct scripted_pmu *pmu, unsigned linux_version)
{
    const char *folder = format("sys/bus/event_source/devices/%s", pmu->name);
    write_file(format("%s/type", folder), format("%" PRIu32 "\n", pmu->type));
    if (pmu->cpus)
        write_file(format("%s/cpus", folder), format("%s\n", pmu->cpus));
    if ((pmu->quirks & QUIRK_IBS) && linux_version >= LINUX_IBS_SWFILT)
        write_file(format("%s/format/swfilt", folder), "config2:0\n");
    for (const char *const *file = pmu->files; *file; file += 2)
        write_file(format("%s/%s", folder, file[0]), format("%s\n", file[1]));
}

static void publish_machine(const struct scripted *scripted)
{
    const struct scripted_machine *machine = &scripted->machine;
    for (size_t i = 0; i < COUNT_OF(machine->pmus) && machine->pmus[i]; i++)
        publish_pmu(machine->pmus[i], machine->linux_version);
    write_file("sys/bus/event_source/devices/software/type", "1\n");
    write_file("sys/devices/system/cpu/online", format("0-%d\n", SCRIPTED_CPUS - 1));
    write_file("sys/devices/system/cpu/present", format("0-%d\n", SCRIPTED_CPUS - 1));
    write_file("proc/sys/kernel/perf_event_paranoid", "2\n");
    write_file("proc/sys/kernel/perf_event_mlock_kb", "516\n");
    write_file("proc/self/status",
               format("\nCapEff:\t%s\n", machine->unprivileged ? "0" : "1ffffffffff"));
    const char *task = format("/proc/%d", scripted->target);
    ck_assert(symlink(task, task + 1) == 0);
}

struct scripted *scripted_create(const struct scripted_machine *machine)
{
    struct scripted *scripted = alloc_one(struct scripted);
    *scripted = (struct scripted){
        .kernel = {open_event, control_event, read_event, close_event, map_ring, unmap_ring,
                   .proc_root = "proc", .sys_root = "sys"},
        .machine = *machine,
        .target = start_ready("held_lock"),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    publish_machine(scripted);
    scripted_limit_rate(scripted, 100000);
    return scripted;
}

void scripted_free(struct scripted *scripted)
{
    for_each (event, &scripted->events) {
        ck_assert_msg((*event)->fd < 0 && !(*event)->ring, "an event was left open");
        free(*event);
    }
    vector_free(&scripted->events);
    stop(scripted->target);
    ck_assert_int_eq(shell("rm -r proc sys").status, 0);
    free(scripted);
}

void scripted_limit_rate(struct scripted *scripted, uint64_t rate)
{
    LOCK_SCRIPTED(scripted);
    scripted->rate_limit = rate;
    write_file("new-limit", format("%" PRIu64 "\n", rate));
    ck_assert(rename("new-limit", "proc/sys/kernel/perf_event_max_sample_rate") == 0);
}

struct scripted_event scripted_find(struct scripted *scripted, uint32_t type, uint64_t config,
                                    int cpu)
{
    LOCK_SCRIPTED(scripted);
    struct scripted_event found = {0};
    size_t count = 0;
    for_each (item, &scripted->events) {
        const struct scripted_event *event = *item;
        if (event->fd >= 0 && event->attr.type == type && event->attr.config == config &&
            event->cpu == cpu) {
            found = *event;
            count++;
        }
    }
    ck_assert_msg(count == 1, "%zu events of type %" PRIu32 ", config %#" PRIx64 " on CPU %d",
                  count, type, config, cpu);
    return found;
}

size_t scripted_refusals(struct scripted *scripted, int code)
{
    LOCK_SCRIPTED(scripted);
    size_t count = 0;
    for_each (event, &scripted->events)
        count += (*event)->refusal == code;
    return count;
}
