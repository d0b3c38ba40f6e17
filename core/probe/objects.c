#include "core/probe/objects.h"

#include "core/collect/tasks.h"
#include "core/probe/blocked_stacks.h"
#include "core/probe/wait_reason.h"
#include "pmu/files/sockets.h"
#include "pmu/files/task_memory.h"
#include "pmu/proc/usage.h"
#include "util/text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

// Socket tables can be huge. After a first burst, reading them gets one part in this many of the
// time; a socket that misses its turn goes by its inode alone. Epoll lists are rationed alike.
enum { TABLE_TIME_SHARE = 200, KNOWN_LIMIT = 4096 };
#define TABLE_BURST (10 * NS_PER_SECOND)
#define EPOLL_LIFE (2 * NS_PER_SECOND)

enum {
    MOST_POLLED = 64,      // descriptors that are read from a call's arguments
    MOST_COMPARED = 8,     // the lowest, whose links are read
    MOST_NAMED = 2,        // more would make a new row for each connection that comes or goes
    MOST_FOR_EPOLL = 4096, // the kernel keeps an epoll descriptor locked while it lists it
};

static const char SOCKET[] = "socket:[";

static void forget_sockets(struct probes *probes)
{
    for_each (known, &probes->sockets)
        free(known->description);
    hashmap_free(&probes->sockets);
}

static void forget_epolls(struct probes *probes)
{
    for_each (known, &probes->epolls)
        free(known->description);
    hashmap_free(&probes->epolls);
}

void objects_free(struct probes *probes)
{
    forget_sockets(probes);
    forget_epolls(probes);
}

static uint64_t socket_inode(const char *link)
{
    return link && starts_with(link, SOCKET) ? strtoull(link + strlen(SOCKET), NULL, 10) : 0;
}

// NULL where it must be asked for again.
static struct known_socket *learn_socket(struct probes *probes, struct thread_id thread, int fd,
                                         const char *link)
{
    if (!time_share_allows(&probes->socket_tables, TABLE_BURST))
        return NULL;
    const uint64_t inode = socket_inode(link);
    const struct unpaid_time began = time_share_begin();
    AUTO_BUFFER struct buffer addresses = {0};
    const bool is_servers = socket_describe(probes->kernel, thread.tid, inode, &addresses);
    time_share_end(&probes->socket_tables, began, TABLE_TIME_SHARE);
    // The tables are read through the thread, which may have exited while its socket lives on.
    if (!addresses.length) {
        AUTO_FREE char *link_now =
            procfs_read_descriptor(probes->kernel, thread.pid, thread.tid, fd);
        if (!link_now)
            return NULL;
    }
    if (probes->sockets.count == KNOWN_LIMIT)
        forget_sockets(probes);
    struct known_socket *known = hashmap_put(&probes->sockets, &inode);
    known->is_servers = is_servers;
    known->description = alloc_format("%s%s", link, buffer_text(&addresses));
    return known;
}

static char *describe_descriptor(struct probes *probes, struct thread_id thread, int fd)
{
    char *link = procfs_read_descriptor(probes->kernel, thread.pid, thread.tid, fd);
    const uint64_t inode = socket_inode(link);
    if (!inode)
        return link;
    const struct known_socket *known =
        hashmap_find(&probes->sockets, &inode) ?: learn_socket(probes, thread, fd, link);
    if (!known)
        return link;
    free(link);
    return alloc_string(known->description);
}

static int compare_ids(const void *first, const void *second)
{
    return COMPARE(*(const int32_t *)first, *(const int32_t *)second);
}

// Sockets tell the most, and what an event loop keeps for itself the least.
static int rank_of_link(const char *link)
{
    return starts_with(link, SOCKET) ? 0 : starts_with(link, "anon_inode:") ? 2 : 1;
}

// The lowest descriptors are the longest lived, such as a server's listening sockets.
static char *describe_several(struct probes *probes, struct thread_id thread, struct id_list *fds)
{
    vector_sort(&fds->ids, compare_ids);
    const size_t count = MIN(fds->ids.count, MOST_COMPARED);
    int ranks[MOST_COMPARED];
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *link =
            procfs_read_descriptor(probes->kernel, thread.pid, thread.tid, fds->ids.items[i]);
        ranks[i] = link ? rank_of_link(link) : -1;
    }
    struct buffer text = {0};
    size_t named = 0;
    for (int rank = 0; rank <= 2; rank++) {
        for (size_t i = 0; i < count && named < MOST_NAMED; i++) {
            AUTO_FREE char *one =
                ranks[i] == rank ? describe_descriptor(probes, thread, fds->ids.items[i]) : NULL;
            if (one)
                buffer_format(&text, "%s%s", named++ ? ", " : "", one);
        }
    }
    if (named && named < fds->ids.count)
        buffer_add_string(&text, " and more");
    return text.bytes;
}

static void describe_epoll(struct probes *probes, struct thread_id thread, int fd,
                           struct probed_wait *seen)
{
    if (probes->epolls.count == KNOWN_LIMIT)
        forget_epolls(probes);
    const struct task_fd key = {thread.pid, fd};
    struct known_epoll *known = hashmap_put(&probes->epolls, &key);
    if (clock_now() >= known->good_until && time_share_allows(&probes->epoll_lists, TABLE_BURST)) {
        const struct unpaid_time began = time_share_begin();
        struct id_list fds = {0};
        int64_t table_size = 0;
        if (procfs_read_status(probes->kernel, thread.tid, "FDSize", &table_size) &&
            table_size <= MOST_FOR_EPOLL)
            descriptor_read_watched(probes->kernel, (struct task_fd){thread.tid, fd}, &fds);
        free(known->description);
        known->description =
            describe_several(probes, thread, &fds) ?: describe_descriptor(probes, thread, fd);
        known->only_fd = fds.ids.count == 1 ? fds.ids.items[0] : -1;
        known->good_until = clock_now() + EPOLL_LIFE;
        vector_free(&fds.ids);
        time_share_end(&probes->epoll_lists, began, TABLE_TIME_SHARE);
    }
    seen->text = known->description ? alloc_string(known->description) : NULL;
    seen->fd = known->description ? known->only_fd : -1;
}

static void read_poll_list(int32_t tid, const struct task_syscall *call, struct id_list *fds)
{
    struct pollfd list[MOST_POLLED];
    const size_t size = MIN((uint32_t)call->arguments[1], MOST_POLLED) * sizeof *list;
    const size_t count = task_memory_read(tid, call->arguments[0], list, size) / sizeof *list;
    for (size_t i = 0; i < count; i++)
        if (list[i].fd >= 0)
            vector_push(&fds->ids, list[i].fd);
}

// The sets to read from and to write to.
static void read_select_sets(int32_t tid, const struct task_syscall *call, struct id_list *fds)
{
    enum { BITS = 8 * sizeof(long) };
    unsigned long sets[2][FD_SETSIZE / BITS] = {0};
    const size_t count = MIN((uint32_t)call->arguments[0], FD_SETSIZE);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        if (call->arguments[1 + i])
            task_memory_read(tid, call->arguments[1 + i], sets[i],
                             howmany(count, BITS) * sizeof(long));
    for (size_t fd = 0; fd < count && fds->ids.count < MOST_POLLED; fd++)
        if ((sets[0][fd / BITS] | sets[1][fd / BITS]) >> fd % BITS & 1)
            vector_push(&fds->ids, (int32_t)fd);
}

static void find_object(struct probes *probes, struct thread_id thread,
                        const struct task_syscall *call, enum wait_object object,
                        struct probed_wait *seen)
{
    struct id_list fds = {0};
    uint64_t first_waiter[2]; // its value and its address
    switch (object) {
    case OBJECT_NONE:
        return;
    case OBJECT_ADDRESS:
        seen->address = call->arguments[0];
        return;
    case OBJECT_FUTEX_LIST:
        if (task_memory_read(thread.tid, call->arguments[0], first_waiter, sizeof first_waiter) ==
            sizeof first_waiter)
            seen->address = first_waiter[1];
        return;
    case OBJECT_DESCRIPTOR:
        seen->fd = (int)call->arguments[0];
        seen->text = describe_descriptor(probes, thread, seen->fd);
        return;
    case OBJECT_EPOLL:
        describe_epoll(probes, thread, (int)call->arguments[0], seen);
        return;
    case OBJECT_POLL_LIST:
        read_poll_list(thread.tid, call, &fds);
        break;
    case OBJECT_SELECT_SETS:
        read_select_sets(thread.tid, call, &fds);
        break;
    }
    seen->text = describe_several(probes, thread, &fds);
    seen->fd = fds.ids.count == 1 ? fds.ids.items[0] : -1;
    vector_free(&fds.ids);
}

static enum wait_reason read_wchan(const struct probes *probes, struct thread_id thread)
{
    AUTO_BUFFER struct buffer wchan = {0};
    kernel_read_proc(probes->kernel, &wchan, "%d/task/%d/wchan", thread.pid, thread.tid);
    return wait_reason_of_wchan(buffer_text(&wchan));
}

static bool wchan_shows_disk(const struct probes *probes, struct thread_id thread,
                             const struct task_syscall *call)
{
    return read_wchan(probes, thread) == WAIT_DISK &&
           blocked_is_still_in(probes, thread, call, false);
}

// A wait for a fast disk is often over before wchan is read, so the file must tell.
static bool is_storage_io(const struct probes *probes, struct thread_id thread,
                          const struct probed_wait *seen)
{
    const struct task_fd descriptor = {thread.tid, seen->fd};
    struct file_identity file;
    if (starts_with(seen->text, "/proc/") || starts_with(seen->text, "/sys/") ||
        !descriptor_identify(probes->kernel, descriptor, &file) ||
        (file.type != S_IFREG && file.type != S_IFBLK))
        return false;
    const int flags =
        seen->reason == WAIT_WRITE ? descriptor_flags(probes->kernel, descriptor) : -1;
    return seen->reason == WAIT_READ || (flags >= 0 && flags & (O_DIRECT | O_DSYNC));
}

bool object_is_terminal(const char *link)
{
    return starts_with(link, "/dev/pts/") || starts_with(link, "/dev/tty");
}

// A server's sockets, terminals, and the descriptors that stand for timers, signals and the like.
static bool carries_events(const struct probes *probes, const char *link)
{
    const uint64_t inode = socket_inode(link);
    const struct known_socket *known = hashmap_find(&probes->sockets, &inode);
    return link && ((known && known->is_servers) || starts_with(link, "anon_inode:") ||
                    object_is_terminal(link));
}

// A thread waits for it on one of several futexes, as for a condition.
static void find_gil(struct probes *probes, struct thread_id thread, struct probed_wait *seen)
{
    const struct task *task = tasks_find_thread(probes->collector, thread);
    seen->gil =
        task && probes->pythons ? pythons_find_gil(probes->pythons, task, seen->address) : 0;
    if (!seen->gil)
        return;
    seen->address = 0;
    seen->text = alloc_string("GIL");
    seen->flags = WAIT_ON_LOCK | WAIT_HAS_TIMEOUT;
}

// Nothing shows what is under way in an AIO context, and a thread that collects other threads'
// completions waits there when idle too. One that starts a read for each wait, and sets no
// timeout, waits for those reads.
static bool awaits_own_reads(const struct probes *probes, struct thread_id thread,
                             const struct task_syscall *call)
{
    enum { LEAST_FOR_A_SLICE = 256, TIMEOUT_ARGUMENT = 4 }; // half a sector, for preemptions
    if (call->number != SYS_io_getevents || call->arguments[TIMEOUT_ARGUMENT])
        return false;
    struct task *task = tasks_find_thread(probes->collector, thread);
    uint64_t bytes;
    if (!task || !usage_read_thread_input(probes->kernel, thread.pid, thread.tid, &bytes))
        return false;
    const uint64_t slices =
        task->credited.slices - MIN(task->slices_at_read, task->credited.slices);
    // The first reading has all that the thread has ever read.
    const bool has_read =
        task->bytes_read && bytes >= task->bytes_read + MAX(slices, 1) * LEAST_FOR_A_SLICE;
    task->bytes_read = bytes;
    task->slices_at_read = task->credited.slices;
    return has_read;
}

struct probed_wait objects_interpret(struct probes *probes, struct thread_id thread,
                                     const struct task_syscall *call)
{
    const struct wait_cause cause = wait_cause_of_syscall(call);
    struct probed_wait seen = {
        .reason = cause.reason, .flags = cause.flags, .pc = call->pc, .fd = -1};
    find_object(probes, thread, call, cause.object, &seen);
    if (seen.address && !seen.text)
        find_gil(probes, thread, &seen);
    if (seen.reason == WAIT_READ && carries_events(probes, seen.text))
        seen.flags |= WAIT_FOR_EVENT;
    if (seen.reason == WAIT_DISK && awaits_own_reads(probes, thread, call))
        seen.flags &= ~(uint32_t)WAIT_FOR_EVENT;
    const bool is_on_file = seen.text && seen.text[0] == '/';
    const bool moves_data = seen.reason == WAIT_READ || seen.reason == WAIT_WRITE;
    if (is_on_file &&
        ((moves_data && is_storage_io(probes, thread, &seen)) ||
         ((moves_data || seen.reason == WAIT_OTHER) && wchan_shows_disk(probes, thread, call))))
        seen.reason = WAIT_DISK;
    if (cause.reason != WAIT_UNKNOWN)
        return seen;
    const enum wait_reason place = read_wchan(probes, thread);
    // After a short wait, wchan is of the next one.
    if (call->pc && !blocked_is_still_in(probes, thread, call, false))
        return seen;
    // Outside a system call, a thread that is not stopped is in a fault.
    if (call->number == SYSCALL_NONE && call->pc && place == WAIT_DISK)
        seen.reason = WAIT_PAGE_FAULT;
    else
        seen.reason = place == WAIT_UNKNOWN && call->pc ? WAIT_OTHER : place;
    seen.flags = seen.reason == WAIT_FILE_LOCK ? WAIT_ON_LOCK
                 : seen.reason == WAIT_POLL    ? WAIT_FOR_EVENT
                                               : 0;
    return seen;
}
