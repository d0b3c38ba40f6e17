#include "core/probe/file_holders.h"

#include "core/collect/tasks.h"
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
    bool lacks_range;          // so it is taken to be for the whole file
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
    // The origin may have moved on, which only narrows a range that has no end.
    request->lacks_range =
        range.l_len && (range.l_whence == SEEK_END ||
                        (range.l_whence == SEEK_CUR && shares_position(probes, request)));
    if (request->lacks_range)
        request->lock = (struct file_lock){false, range.l_type == F_WRLCK, .last = UINT64_MAX};
    return true;
}

static bool is_in_the_way(const struct lock_request *request, const struct file_lock *held)
{
    return file_locks_conflict(&request->lock, held) &&
           !(request->is_for_process && held->pid == request->descriptor.tid);
}

// A lock passes to children with its descriptor, and outlives the process that took it. That one is
// named while it still has it. Without the range, no other process may be in the way.
static int32_t search_openers(const struct probes *probes, const struct lock_request *request)
{
    size_t count;
    const struct open_file *files = open_files_find(&probes->open_files, request->link, &count);
    int32_t heir = 0, taker = 0;
    bool has_several = false;
    struct file_locks locks = {0};
    for (size_t i = 0; i < MIN(count, MOST_CANDIDATES) && (!taker || request->lacks_range); i++) {
        const struct task_fd other = files[i].descriptor;
        locks.all.count = 0;
        if (other.tid != request->descriptor.tid || other.fd != request->descriptor.fd)
            descriptor_read_locks(probes->kernel, other, &locks);
        for_each (held, &locks.all) {
            if (!is_in_the_way(request, held) ||
                !descriptor_is_of(probes->kernel, other, &request->file))
                continue;
            has_several |= (taker || heir) && (taker ?: heir) != other.tid;
            if (held->pid == other.tid)
                taker = other.tid;
            else if (!heir || heir == request->descriptor.tid)
                heir = other.tid;
        }
    }
    vector_free(&locks.all);
    return request->lacks_range && has_several ? 0 : taker ?: heir;
}

// For holders whose descriptors we may not read. /proc/locks holds up all file locking on the
// machine while it is read, so it is the last resort of a long wait.
static int32_t search_all_locks(struct probes *probes, int32_t tid,
                                const struct lock_request *request)
{
    const struct task *task = tasks_find(probes->collector, tid);
    const uint64_t now = clock_now();
    if (!task || request->lacks_range || now < task->entered_at + LONG_LOCK_WAIT ||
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
    int32_t holder = search_openers(probes, &request);
    // The new list may show that the position is shared.
    if (!holder && file_scans_start(probes) && read_request(probes, waiter.tid, call, &request))
        holder = search_openers(probes, &request);
    return holder || !probes->open_files.was_denied
               ? holder
               : search_all_locks(probes, waiter.tid, &request);
}
