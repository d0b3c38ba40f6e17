#include "core/probe/peers.h"

#include "core/collect/tasks.h"
#include "core/probe/file_scans.h"
#include "core/probe/objects.h"
#include "pmu/files/sockets.h"
#include "pmu/proc/usage.h"
#include "util/text.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { MOST_PEERS = 4096, MOST_GENERATIONS = 3 };
#define PEER_LIFE NS_PER_SECOND
#define FIRST_COUNT_LIFE (200 * NS_PER_MS)
#define NO_PEER_LIFE (10 * NS_PER_SECOND)
#define BUSY_STEP (200 * NS_PER_MS)
#define BUSY_SHARE 0.8 // on a CPU or waiting for one

bool peers_may_have(const struct probed_wait *wait)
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

// None if there are too many, or if the waiter's own process is one. A process that has both ends
// wakes itself, and its children have only inherited them.
static struct openers list_openers(const struct probes *probes, int32_t own_pid,
                                   const struct other_end *end)
{
    size_t count;
    const struct open_file *files = open_files_find(&probes->open_files, end->link, &count);
    struct openers openers = {0};
    for (size_t i = 0; i < count && count <= MOST_CANDIDATES; i++) {
        const struct task_fd other = files[i].descriptor;
        struct task_stat stat;
        const bool is_own = other.tid == own_pid;
        if ((is_own && end->is_two_way) ||
            (openers.count && other.tid == openers.items[openers.count - 1].name.tid) ||
            !descriptor_is_of(probes->kernel, other, &end->file) ||
            (end->unlike_mode >= 0 &&
             (descriptor_flags(probes->kernel, other) & O_ACCMODE) == end->unlike_mode) ||
            !procfs_read_stat(probes->kernel, other.tid, other.tid, &stat))
            continue;
        if (is_own || openers.count == MOST_OPENERS)
            return (struct openers){0};
        struct opener *opener = &openers.items[openers.count++];
        *opener = (struct opener){
            {.tid = other.tid}, stat.parent_pid, .is_standard = other.fd <= STDERR_FILENO};
        memcpy(opener->name.comm, stat.comm, COMM_SIZE);
    }
    return openers;
}

static bool count_bytes(const struct probes *probes, int32_t own_pid, bool waiter_reads,
                        struct openers *openers)
{
    for (struct opener *opener = openers->items; opener < openers->items + openers->count; opener++)
        if (!usage_read_transferred(probes->kernel, opener->name.tid, waiter_reads, &opener->bytes))
            return false;
    return usage_read_transferred(probes->kernel, own_pid, !waiter_reads, &openers->waiters_bytes);
}

static bool are_comparable(const struct openers *before, const struct openers *now)
{
    bool are_alike = before->has_bytes && now->has_bytes && before->count == now->count;
    for (size_t i = 0; are_alike && i < now->count; i++)
        are_alike = before->items[i].name.tid == now->items[i].name.tid;
    return are_alike;
}

// The only one that has moved bytes in between, if there is one.
static struct named_thread find_only_user(const struct openers *before, const struct openers *now)
{
    struct named_thread user = {0};
    size_t users = 0;
    for (size_t i = 0; i < now->count; i++) {
        if (now->items[i].bytes > before->items[i].bytes) {
            user = now->items[i].name;
            users++;
        }
    }
    return users == 1 ? user : (struct named_thread){0};
}

static bool is_opener(const struct openers *openers, int32_t pid)
{
    for (size_t i = 0; i < openers->count; i++)
        if (openers->items[i].name.tid == pid)
            return true;
    return false;
}

static bool is_parent_of_one(const struct openers *openers, int32_t pid)
{
    for (size_t i = 0; i < openers->count; i++)
        if (openers->items[i].parent_pid == pid)
            return true;
    return false;
}

// A shell keeps the ends that it gave to its child as standard input or output. Any other end may
// have been inherited by mistake.
static struct named_thread find_likely_user(const struct openers *openers)
{
    const struct opener *youngest = NULL;
    size_t childless = 0;
    for (size_t i = 0; i < openers->count; i++) {
        if (!is_parent_of_one(openers, openers->items[i].name.tid)) {
            youngest = &openers->items[i];
            childless++;
        }
    }
    return childless == 1 && (youngest->is_standard || openers->count == 1)
               ? youngest->name
               : (struct named_thread){0};
}

// If data has come through a pipe, and only one opener has moved any meanwhile, it was that one.
static void choose_peer(const struct probes *probes, struct thread_id waiter,
                        enum wait_reason reason, const struct other_end *end,
                        struct known_peer *known)
{
    const struct openers before = known->openers;
    struct openers *now = &known->openers;
    *now = list_openers(probes, waiter.pid, end);
    now->has_bytes = now->count > 1 && end->file.type == S_IFIFO && reason != WAIT_POLL &&
                     count_bytes(probes, waiter.pid, reason == WAIT_READ, now);
    const struct task *task = tasks_find_thread(probes->collector, waiter);
    const bool is_flowing = are_comparable(&before, now) &&
                            now->waiters_bytes > before.waiters_bytes && task &&
                            task->entered_at > known->chosen_at;
    const struct named_thread none = {0}, likely = find_likely_user(now);
    const struct named_thread user = is_flowing ? find_only_user(&before, now) : none;
    if (user.tid || !is_opener(now, known->last_user.tid))
        known->last_user = user;
    const struct named_thread last = known->last_user;
    // The one that was seen before stands only while nothing points to another.
    const bool is_in_doubt = !user.tid && (likely.tid ? likely.tid != last.tid : is_flowing);
    known->peer = !last.tid ? likely : is_in_doubt ? none : last;
    known->chosen_at = clock_now();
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
    const bool had_bytes = known->openers.has_bytes;
    known->peer = (struct named_thread){0};
    if (has_end)
        choose_peer(probes, waiter, wait->reason, &end, known);
    if (had_peer && !known->peer.tid)
        known->first_asked = now;
    bool is_final = !has_end || known->peer.tid || probes->open_files.as_of >= known->first_asked;
    if (!is_final && (is_final = file_scans_start(probes)))
        choose_peer(probes, waiter, wait->reason, &end, known);
    const uint64_t life = known->openers.has_bytes ? (had_bytes ? PEER_LIFE : FIRST_COUNT_LIFE)
                          : known->peer.tid        ? PEER_LIFE
                                                   : NO_PEER_LIFE;
    known->good_until = is_final ? now + life : now;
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

void peers_find(struct probes *probes, struct thread_id waiter, struct probed_wait *wait)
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
