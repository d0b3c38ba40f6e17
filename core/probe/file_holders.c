#include "core/probe/file_holders.h"

#include "core/collect/tasks.h"
#include "core/probe/blocked_stacks.h"
#include "core/probe/file_scans.h"
#include "pmu/files/task_memory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>

enum { ALL_LOCKS_TIME_SHARE = 200 }; // of wall time
#define ALL_LOCKS_PAUSE NS_PER_SECOND
#define LONG_LOCK_WAIT NS_PER_SECOND

// A request for a lock, and who makes it.
struct lock_request {
    struct file_lock lock;
    struct task_fd descriptor; // under its pid
    bool is_for_process;       // so the process's own locks of that kind are not in its way
    bool may_have_moved;       // its range counts from a place that others can change
    struct file_identity file;
    const char *link;
};

// As a parent and its child do. Then the other may have moved the position since the request.
static bool shares_position(const struct probes *probes, const struct lock_request *request)
{
    size_t count;
    const struct open_file *files = open_files_find(&probes->open_files, request->link, &count);
    const struct task_fd own = request->descriptor;
    for (size_t i = 0; i < MIN(count, MOST_CANDIDATES); i++) {
        const struct task_fd other = files[i].descriptor;
        if (other.tid != own.tid && descriptor_may_share_position(own, other))
            return true;
    }
    return false;
}

// The request must have its descriptor, its file and its link.
static bool read_request(const struct probes *probes, int32_t tid, const struct task_syscall *call,
                         struct lock_request *request)
{
    if (call->number == SYS_flock) {
        request->lock =
            (struct file_lock){true, (call->arguments[1] & LOCK_EX) != 0, .last = UINT64_MAX};
        return true;
    }
    struct flock range;
    if (task_memory_read(tid, call->arguments[2], &range, sizeof range) != sizeof range)
        return false;
    uint64_t origin = range.l_whence == SEEK_END ? request->file.size : 0;
    if (range.l_whence == SEEK_CUR &&
        !descriptor_position(probes->kernel, (struct task_fd){tid, request->descriptor.fd},
                             &origin))
        return false;
    const uint64_t start = origin + (uint64_t)range.l_start, end = start + (uint64_t)range.l_len;
    request->is_for_process = (int)call->arguments[1] != F_OFD_SETLKW;
    request->lock = (struct file_lock){
        .is_exclusive = range.l_type == F_WRLCK,
        .first = range.l_len < 0 ? end : start,
        .last = range.l_len < 0 ? start - 1
                : range.l_len   ? end - 1
                                : UINT64_MAX,
    };
    request->may_have_moved = range.l_whence == SEEK_END ||
                              (range.l_whence == SEEK_CUR && shares_position(probes, request));
    return true;
}

static bool is_in_the_way(const struct lock_request *request, const struct file_lock *held)
{
    return file_locks_conflict(&request->lock, held) &&
           !(request->is_for_process && held->pid == request->descriptor.tid);
}

struct blockers {
    int32_t taker, heir;
    bool are_several; // processes; or there are too many descriptors to tell
};

// A lock passes to children with its descriptor, and outlives the process that took it. That one is
// named while it still has it.
static struct blockers find_blockers(const struct probes *probes,
                                     const struct lock_request *request)
{
    size_t count;
    const struct open_file *files = open_files_find(&probes->open_files, request->link, &count);
    struct blockers found = {.are_several = count > MOST_CANDIDATES};
    struct file_locks locks = {0};
    for (size_t i = 0; i < MIN(count, MOST_CANDIDATES) && (!found.taker || request->may_have_moved);
         i++) {
        const struct task_fd other = files[i].descriptor;
        locks.all.count = 0;
        if (other.tid != request->descriptor.tid || other.fd != request->descriptor.fd)
            descriptor_read_locks(probes->kernel, other, &locks);
        for_each (held, &locks.all) {
            if (!is_in_the_way(request, held) ||
                !descriptor_is_of(probes->kernel, other, &request->file))
                continue;
            const int32_t earlier = found.taker ?: found.heir;
            found.are_several |= earlier && earlier != other.tid;
            if (held->pid == other.tid)
                found.taker = other.tid;
            else if (!found.heir || found.heir == request->descriptor.tid)
                found.heir = other.tid;
        }
    }
    vector_free(&locks.all);
    return found;
}

// Where the range may have moved, the holder must be the only one with a lock anywhere in the file.
// If that lock is outside the range now, a process that opened the file since the scan could be
// too.
static int32_t search_openers(const struct probes *probes, int32_t tid,
                              const struct lock_request *request)
{
    const struct blockers in_range = find_blockers(probes, request);
    const int32_t holder = in_range.taker ?: in_range.heir;
    if (!request->may_have_moved)
        return holder;
    struct lock_request whole = *request;
    whole.lock.first = 0;
    whole.lock.last = UINT64_MAX;
    const struct blockers anywhere = find_blockers(probes, &whole);
    const struct task *task = tasks_find(probes->collector, tid);
    const bool is_fresh = task && probes->open_files.as_of >= task->entered_at;
    return !anywhere.are_several && (holder || is_fresh) ? anywhere.taker ?: anywhere.heir : 0;
}

// For holders whose descriptors we may not read. /proc/locks holds up all file locking on the
// machine while it is read, so it is the last resort of a long wait.
static int32_t search_all_locks(struct probes *probes, int32_t tid,
                                const struct lock_request *request)
{
    const struct task *task = tasks_find(probes->collector, tid);
    const uint64_t now = clock_now();
    if (!task || request->may_have_moved || now < task->entered_at + LONG_LOCK_WAIT ||
        probes->open_files.as_of < task->entered_at)
        return 0;
    if (now >= probes->all_locks_paused_until) {
        probes->all_locks.all.count = 0;
        procfs_read_locks(probes->kernel, &probes->all_locks);
        probes->all_locks_read_at = now;
        probes->all_locks_paused_until =
            now + MAX((clock_now() - now) * ALL_LOCKS_TIME_SHARE, ALL_LOCKS_PAUSE);
    }
    if (probes->all_locks_read_at < task->entered_at)
        return 0;
    for_each (held, &probes->all_locks.all)
        if (held->inode == request->file.inode && held->device == request->file.device &&
            held->pid > 0 && is_in_the_way(request, held) &&
            descriptor_flags(probes->kernel, (struct task_fd){held->pid, 0}) < 0 && errno == EACCES)
            return held->pid;
    return 0;
}

int32_t file_holders_find_lock(struct probes *probes, struct thread_id waiter,
                               const struct task_syscall *call)
{
    const int fd = (int)call->arguments[0];
    AUTO_FREE char *link = procfs_read_descriptor(probes->kernel, waiter.pid, waiter.tid, fd);
    struct lock_request request = {.descriptor = {waiter.pid, fd}, .link = link};
    if (!link ||
        !descriptor_identify(probes->kernel, (struct task_fd){waiter.tid, fd}, &request.file) ||
        !read_request(probes, waiter.tid, call, &request))
        return 0;
    int32_t holder = search_openers(probes, waiter.tid, &request);
    // The new list may show that the position is shared.
    if (!holder && file_scans_start(probes) && read_request(probes, waiter.tid, call, &request))
        holder = search_openers(probes, waiter.tid, &request);
    // Once the true holder has let go, another can be the only one left.
    if (holder && request.may_have_moved && !blocked_is_still_in(probes, waiter, call, false))
        return 0;
    return holder || !probes->open_files.was_denied
               ? holder
               : search_all_locks(probes, waiter.tid, &request);
}
