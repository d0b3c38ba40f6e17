#include "core/probe/file_holders.h"

#include "core/collect/tasks.h"
#include "core/probe/objects.h"
#include "pmu/files/sockets.h"
#include "pmu/files/task_memory.h"
#include "pmu/proc/usage.h"
#include "util/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { SCAN_TIME_SHARE = 500, MOST_CANDIDATES = 256, MOST_PEERS = 4096, MOST_GENERATIONS = 3 };
#define SCAN_BURST (5 * NS_PER_SECOND)
#define SCAN_STEP (10 * NS_PER_MS)
#define PEER_LIFE NS_PER_SECOND
#define NO_PEER_LIFE (10 * NS_PER_SECOND)
#define BUSY_STEP (200 * NS_PER_MS)
#define BUSY_SHARE 0.8 // on a CPU or waiting for one

enum { ALL_LOCKS_TIME_SHARE = 200 }; // of wall time
#define ALL_LOCKS_PAUSE NS_PER_SECOND
#define LONG_LOCK_WAIT NS_PER_SECOND

static void scan(struct probes *probes)
{
    const struct unpaid_time began = time_share_begin();
    open_files_scan(&probes->open_files, probes->kernel, clock_now() + SCAN_STEP);
    time_share_end(&probes->file_scans, began, SCAN_TIME_SHARE);
}

void file_holders_continue(struct probes *probes)
{
    if (probes->open_files.began_at)
        scan(probes);
}

// True if a new scan was made, and has ended.
static bool scan_anew(struct probes *probes)
{
    if (probes->open_files.began_at || !time_share_allows(&probes->file_scans, SCAN_BURST))
        return false;
    scan(probes);
    return !probes->open_files.began_at;
}

static bool is_same_file(const struct probes *probes, struct task_fd descriptor,
                         const struct file_identity *file)
{
    struct file_identity other;
    return descriptor_identify(probes->kernel, descriptor, &other) &&
           other.device == file->device && other.inode == file->inode;
}

// A request for a lock, and who makes it.
struct lock_request {
    struct file_lock lock;
    struct task_fd descriptor; // under its pid
    bool is_for_process;       // so the process's own locks of that kind are not in its way
    struct file_identity file;
};

static bool read_request(int32_t tid, const struct task_syscall *call, struct lock_request *request)
{
    if (call->number == SYS_flock) {
        request->lock =
            (struct file_lock){true, (call->arguments[1] & LOCK_EX) != 0, .last = UINT64_MAX};
        return true;
    }
    struct flock range;
    if (task_memory_read(tid, call->arguments[2], &range, sizeof range) != sizeof range)
        return false;
    const uint64_t start = (uint64_t)range.l_start, end = start + (uint64_t)range.l_len;
    request->is_for_process = (int)call->arguments[1] != F_OFD_SETLKW;
    request->lock = (struct file_lock){false, range.l_type == F_WRLCK, .last = UINT64_MAX};
    // A range that counts from the file's position or end is taken to be all of it.
    if (range.l_whence == SEEK_SET) {
        request->lock.first = range.l_len < 0 ? end : start;
        request->lock.last = range.l_len < 0 ? start - 1 : range.l_len ? end - 1 : UINT64_MAX;
    }
    return true;
}

static bool is_in_the_way(const struct lock_request *request, const struct file_lock *held)
{
    return file_locks_conflict(&request->lock, held) &&
           !(request->is_for_process && held->pid == request->descriptor.tid);
}

// A lock passes to children with its descriptor, and outlives the process that took it. That one is
// named while it still has it.
static int32_t search_openers(const struct probes *probes, const struct lock_request *request,
                              const char *link)
{
    size_t count;
    const struct open_file *files = open_files_find(&probes->open_files, link, &count);
    int32_t heir = 0, taker = 0;
    struct file_locks locks = {0};
    for (size_t i = 0; i < MIN(count, MOST_CANDIDATES) && !taker; i++) {
        const struct task_fd other = files[i].descriptor;
        locks.all.count = 0;
        if (other.tid != request->descriptor.tid || other.fd != request->descriptor.fd)
            descriptor_read_locks(probes->kernel, other, &locks);
        for_each (held, &locks.all) {
            if (!is_in_the_way(request, held) || !is_same_file(probes, other, &request->file))
                continue;
            if (held->pid == other.tid)
                taker = other.tid;
            else if (!heir || heir == request->descriptor.tid)
                heir = other.tid;
        }
    }
    vector_free(&locks.all);
    return taker ?: heir;
}

// For holders whose descriptors we may not read. /proc/locks holds up all file locking on the
// machine while it is read, so it is the last resort of a long wait.
static int32_t search_all_locks(struct probes *probes, int32_t tid,
                                const struct lock_request *request)
{
    const struct task *task = tasks_find(probes->collector, tid);
    const uint64_t now = clock_now();
    if (!task || now < task->entered_at + LONG_LOCK_WAIT ||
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
    struct lock_request request = {.descriptor = {waiter.pid, fd}};
    AUTO_FREE char *link = procfs_read_descriptor(probes->kernel, waiter.pid, waiter.tid, fd);
    if (!link || !read_request(waiter.tid, call, &request) ||
        !descriptor_identify(probes->kernel, (struct task_fd){waiter.tid, fd}, &request.file))
        return 0;
    int32_t holder = search_openers(probes, &request, link);
    if (!holder && scan_anew(probes))
        holder = search_openers(probes, &request, link);
    return holder || !probes->open_files.was_denied
               ? holder
               : search_all_locks(probes, waiter.tid, &request);
}

bool file_holders_may_have_peer(const struct probed_wait *wait)
{
    const bool moves_data =
        wait->reason == WAIT_READ || wait->reason == WAIT_WRITE || wait->reason == WAIT_POLL;
    if (!moves_data || wait->fd < 0 || !wait->text || object_is_terminal(wait->text))
        return false;
    // A named pipe has a path.
    return !starts_with(wait->text, "anon_inode:") && !strstr(wait->text, "] tcp") &&
           !strstr(wait->text, "] udp");
}

// The descriptors that are the other end.
struct other_end {
    struct file_identity file;
    char *link;
    int unlike_mode; // those of a pipe that are open in this way are not; or -1
    bool is_two_way; // a named pipe that the waiter has open for both, so that it never ends
};

static bool describe_other_end(const struct probes *probes, struct thread_id waiter, int fd,
                               struct other_end *end)
{
    const struct task_fd own = {waiter.tid, fd};
    if (!descriptor_identify(probes->kernel, own, &end->file))
        return false;
    if (end->file.type == S_IFIFO) {
        const int mode = descriptor_flags(probes->kernel, own) & O_ACCMODE;
        end->is_two_way = mode == O_RDWR;
        end->unlike_mode = end->is_two_way ? -1 : mode;
        end->link = procfs_read_descriptor(probes->kernel, waiter.pid, waiter.tid, fd);
    } else if (end->file.type == S_IFSOCK &&
               (end->file.inode = socket_find_unix_peer(end->file.inode))) {
        end->link = alloc_format("socket:[%llu]", (unsigned long long)end->file.inode);
    }
    return end->link;
}

// A shell keeps the ends that it gave to its child, so of a parent and its child it is the child.
// A process that has both ends wakes itself, and its children have only inherited them.
static struct named_thread choose_peer(const struct probes *probes, int32_t own_pid,
                                       const struct other_end *end)
{
    size_t count;
    const struct open_file *files = open_files_find(&probes->open_files, end->link, &count);
    struct named_thread peer = {0};
    int32_t parent = 0;
    for (size_t i = 0; i < count && count <= MOST_CANDIDATES; i++) {
        const struct task_fd other = files[i].descriptor;
        struct task_stat stat;
        const bool is_own = other.tid == own_pid;
        if ((is_own && end->is_two_way) || other.tid == peer.tid || other.tid == parent ||
            !is_same_file(probes, other, &end->file) ||
            (end->unlike_mode >= 0 &&
             (descriptor_flags(probes->kernel, other) & O_ACCMODE) == end->unlike_mode) ||
            !procfs_read_stat(probes->kernel, other.tid, other.tid, &stat))
            continue;
        if (is_own || (peer.tid && stat.parent_pid != peer.tid))
            return (struct named_thread){0};
        parent = stat.parent_pid;
        peer.tid = other.tid;
        memcpy(peer.comm, stat.comm, sizeof peer.comm);
    }
    return peer;
}

static void note_hidden_peer(struct probes *probes, const struct other_end *end)
{
    size_t count;
    open_files_find(&probes->open_files, end->link, &count);
    const size_t own = end->file.type == S_IFIFO; // both ends of a pipe have one link
    if (count <= own && probes->open_files.was_denied)
        notes_add_text(probes->notes,
                       "who has the other end of a pipe or socket is unknown: reading other users' "
                       "descriptors needs CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
}

static bool descends_from(const struct probes *probes, int32_t pid, int32_t ancestor)
{
    struct task_stat stat = {.parent_pid = pid};
    for (int i = 0; i < MOST_GENERATIONS && stat.parent_pid != ancestor; i++)
        if (!procfs_read_stat(probes->kernel, stat.parent_pid, stat.parent_pid, &stat))
            return false;
    return stat.parent_pid == ancestor;
}

static struct known_peer *look_up_peer(struct probes *probes, struct thread_id waiter,
                                       const struct probed_wait *wait)
{
    if (probes->peers.count == MOST_PEERS)
        hashmap_clear(&probes->peers);
    const struct task_fd key = {waiter.pid, wait->fd};
    struct known_peer *known = hashmap_put(&probes->peers, &key);
    const uint64_t now = clock_now(), name = hash_string(wait->text);
    if (known->name != name)
        *known = (struct known_peer){key, name, .first_asked = now};
    if (now < known->good_until)
        return known;
    struct other_end end = {.unlike_mode = -1};
    const bool has_end = describe_other_end(probes, waiter, wait->fd, &end),
               had_peer = known->peer.tid;
    known->peer = has_end ? choose_peer(probes, waiter.pid, &end) : (struct named_thread){0};
    if (had_peer && !known->peer.tid)
        known->first_asked = now;
    bool is_final = !has_end || known->peer.tid || probes->open_files.as_of >= known->first_asked;
    if (!is_final && (is_final = scan_anew(probes)))
        known->peer = choose_peer(probes, waiter.pid, &end);
    known->good_until = !is_final ? now : now + (known->peer.tid ? PEER_LIFE : NO_PEER_LIFE);
    known->is_parent = known->peer.tid && wait->reason == WAIT_WRITE &&
                       descends_from(probes, waiter.pid, known->peer.tid);
    known->is_unnamed = is_final && has_end && !known->peer.tid;
    if (known->is_unnamed)
        note_hidden_peer(probes, &end);
    free(end.link);
    return known;
}

// Its threads' CPU time, and its main thread's time in the queue.
static void measure_peer(const struct probes *probes, struct known_peer *known)
{
    const uint64_t now = clock_now();
    const int32_t pid = known->peer.tid;
    if (now < known->measured_at + BUSY_STEP)
        return;
    struct process_stat stat = {0};
    struct task_schedstat schedstat = {0};
    struct held_file file = {0};
    usage_read_stat(probes->kernel, pid, &stat);
    procfs_read_schedstat(probes->kernel, &file, pid, pid, &schedstat);
    held_file_close(&file);
    const uint64_t runnable =
        MAX(stat.own.user + stat.own.system, schedstat.running) + schedstat.queued;
    known->is_busy =
        known->measured_pid == pid && runnable > known->runnable &&
        (double)(runnable - known->runnable) >= BUSY_SHARE * (double)(now - known->measured_at);
    known->runnable = runnable;
    known->measured_pid = pid;
    known->measured_at = now;
}

void file_holders_find_peer(struct probes *probes, struct thread_id waiter,
                            struct probed_wait *wait)
{
    struct known_peer *known = look_up_peer(probes, waiter, wait);
    wait->peer = known->peer;
    wait->is_peer_unnamed = known->is_unnamed;
    wait->flags &= ~(uint32_t)(WAIT_PEER_IS_BUSY | WAIT_PEER_IS_PARENT);
    wait->flags |= known->is_parent ? WAIT_PEER_IS_PARENT : 0U;
    if (!known->peer.tid || wait->reason == WAIT_WRITE || starts_with(wait->text, "socket:") ||
        tasks_find_process(probes->collector, known->peer.tid))
        return;
    measure_peer(probes, known);
    wait->flags |= known->is_busy ? WAIT_PEER_IS_BUSY : 0U;
}
