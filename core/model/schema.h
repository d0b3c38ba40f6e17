// The schema of an interval: its tables, and the fields of their rows. The row structs, merging,
// copying, sizing, freeing, and the capture writer and reader are all generated from these lists.
//
// Each table holds a key at most once. Adding a row whose key is already there merges the values.
//
//   KEY(type, name, kind, detail, since)
//   VALUE(type, name, kind, detail, since, merge)
//
// `kind` and `detail` say what is valid, which the capture reader checks:
//   NUMBER, max             from 0 to `max`
//   INDEX, table            a row of an earlier table
//   OPTIONAL_INDEX, table   the same, an earlier row of its own table, an image, or NO_INDEX
//   TEXT, 0                 one of the interval's texts, or NO_INDEX
//   EVENT, 0                one of the events in the interval's summary
//   SIGNED, 0               any int32_t
//   COMM, 0                 a thread's name
// `since` is the version of the capture format that brought the field. In an older file it reads as
// 0 or NO_INDEX. A capture stores tables and fields in the order in which they are listed here.
// `merge` names one of the MERGE_ rules in merge.h.
#pragma once

#include "core/model/stack_table.h"
#include "pmu/abi/record.h"
#include "pmu/proc/numa.h"
#include "pmu/topdown/shares.h"

// TABLE(member of struct interval, struct of its rows, their fields, how a key is found or added)
#define INTERVAL_TABLES(TABLE)                                           \
    TABLE(threads, thread, THREAD_FIELDS, hashmap_intern)                \
    TABLE(frames, frame, FRAME_FIELDS, hashmap_intern)                   \
    TABLE(nodes, node, NODE_FIELDS, INTERN_NODE)                         \
    TABLE(accesses, access, ACCESS_FIELDS, hashmap_intern)               \
    TABLE(waits, wait, WAIT_FIELDS, hashmap_intern)                      \
    TABLE(entries, entry, ENTRY_FIELDS, hashmap_intern)                  \
    TABLE(branches, branch, BRANCH_FIELDS, hashmap_intern)               \
    TABLE(processes, process_info, PROCESS_FIELDS, hashmap_intern)       \
    TABLE(fault_stacks, fault_stack, FAULT_STACK_FIELDS, hashmap_intern) \
    TABLE(topdowns, topdown, TOPDOWN_FIELDS, hashmap_intern)

#define ALL_FLAGS(highest) (2 * (highest)-1)
#define SKIP_FIELD(...)
#define DECLARE_FIELD(type, name, ...) __typeof__(type) name;
#define DECLARE_ROW(key_tag, FIELDS)      \
    struct key_tag {                      \
        FIELDS(DECLARE_FIELD, SKIP_FIELD) \
    } key;                                \
    FIELDS(SKIP_FIELD, DECLARE_FIELD)

enum thread_flag {
    THREAD_TIMED = 1,       // `running` was measured
    THREAD_WAITS_TIMED = 2, // so were `queued` and `blocked`
    THREAD_BORN = 4,        // it started in this interval
    THREAD_EXITED = 8,
    THREAD_OTHER = 16,     // stands for threads that were folded away; its ids are THREAD_OTHER_ID
    THREAD_ESTIMATED = 32, // some of `running` is an estimate
};

#define THREAD_OTHER_ID INT32_MIN

// A thread under one name: one that is renamed has a row for each name. Times are nanoseconds.
#define THREAD_FIELDS(KEY, VALUE)                                                      \
    KEY(int32_t, pid, SIGNED, 0, 1)                                                    \
    KEY(int32_t, tid, SIGNED, 0, 1)                                                    \
    KEY(char[COMM_SIZE], comm, COMM, 0, 1)                /* zero-padded; may be "" */ \
    VALUE(uint64_t, named_at, NUMBER, UINT64_MAX, 1, MAX) /* when it took this name */ \
    VALUE(uint64_t, running, NUMBER, UINT64_MAX, 1, SUM)                               \
    VALUE(uint64_t, queued, NUMBER, UINT64_MAX, 1, SUM)                                \
    VALUE(uint64_t, blocked, NUMBER, UINT64_MAX, 1, SUM)                               \
    VALUE(uint32_t, flags, NUMBER, ALL_FLAGS(THREAD_ESTIMATED), 1, THREAD_FLAGS)       \
    VALUE(uint64_t, unknown, NUMBER, UINT64_MAX, 2, SUM) /* time in no known state */  \
    VALUE(uint64_t, quota, NUMBER, UINT64_MAX, 2, SUM)   /* the throttled part of `queued` */

struct thread {
    DECLARE_ROW(thread_key, THREAD_FIELDS)
};

enum frame_flag {
    FRAME_KERNEL = 1,
    FRAME_CALLER = 2, // a return address: names are looked up one byte before it
    FRAME_CUT = 4,    // no address: the root of a stack whose outer frames are missing
    FRAME_OTHER = 8,  // no address: what was folded away
};

// A code address as it was sampled, and the image that was mapped there, if any.
#define FRAME_FIELDS(KEY, VALUE)                    \
    KEY(uint64_t, address, NUMBER, UINT64_MAX, 1)   \
    KEY(uint32_t, image, OPTIONAL_INDEX, images, 1) \
    KEY(uint32_t, flags, NUMBER, ALL_FLAGS(FRAME_OTHER), 1)

struct frame {
    DECLARE_ROW(frame_key, FRAME_FIELDS)
};

// A frame under its callers: the struct node of stack_table.h.
#define NODE_FIELDS(KEY, VALUE)                     \
    KEY(uint32_t, parent, OPTIONAL_INDEX, nodes, 1) \
    KEY(uint32_t, frame, INDEX, frames, 1)
#define INTERN_NODE(table, key) stack_table_intern(table, (key)->parent, (key)->frame)

enum access_flag {
    ACCESS_HAS_ADDRESS = 1,
    ACCESS_HAS_SOURCE = 2,
    ACCESS_HAS_WEIGHT = 4,
    ACCESS_KERNEL = 8, // a kernel address
    ACCESS_OTHER = 16, // the address was folded away
    ACCESS_EXACT = 32, // the sample's own instruction made it, so it can have a type
};

// The memory access that a sample caught. `owner` is the image whose variables may include the
// address, and `region` that of the mapping which holds it. `node` is the NUMA node of its page and
// `cpu_node` that of the CPU, each plus 1; they are 0 unless the page was looked up and found.
#define ACCESS_FIELDS(KEY, VALUE)                            \
    KEY(uint64_t, address, NUMBER, UINT64_MAX, 1)            \
    KEY(uint64_t, data_src, NUMBER, UINT64_MAX, 1)           \
    KEY(uint32_t, weight, NUMBER, UINT32_MAX, 1)             \
    KEY(uint32_t, owner, OPTIONAL_INDEX, images, 1)          \
    KEY(uint32_t, region, OPTIONAL_INDEX, images, 1)         \
    KEY(uint32_t, flags, NUMBER, ALL_FLAGS(ACCESS_EXACT), 1) \
    KEY(uint32_t, node, NUMBER, NODE_LIMIT, 2)               \
    KEY(uint32_t, cpu_node, NUMBER, NODE_LIMIT, 2)

struct access {
    DECLARE_ROW(access_key, ACCESS_FIELDS)
};

// An exact access keeps the low three bits of its address, by which its type is checked.
static inline void access_fold_address(struct access_key *access)
{
    access->address &= access->flags & ACCESS_EXACT ? 7 : 0;
    access->flags = (access->flags & ~(uint32_t)ACCESS_HAS_ADDRESS) | ACCESS_OTHER;
}

enum wait_reason {
    WAIT_UNKNOWN, // no probe of /proc fell inside such a wait
    WAIT_FUTEX,
    WAIT_SLEEP,
    WAIT_POLL,
    WAIT_READ,
    WAIT_WRITE,
    WAIT_DISK,
    WAIT_PAGE_FAULT,
    WAIT_CHILD,
    WAIT_QUEUED,
    WAIT_OTHER,
    WAIT_QUOTA, // runnable, but throttled by its cgroup's CPU quota
    WAIT_FILE_LOCK,
    WAIT_IO_URING,
    WAIT_LAST_REASON = WAIT_IO_URING,
};

enum wait_flag {
    WAIT_ON_LOCK = 1,     // a mutex, rwlock or file lock, even if its holder is unknown
    WAIT_FOR_EVENT = 2,   // a call in which threads wait for work: a condition, poll, accept, pause
    WAIT_HAS_TIMEOUT = 4, // a futex wait that can end without a waker
    WAIT_HOLDER_READ =
        8, // the holder is from glibc's layout of the lock, and not the kernel's word
    WAIT_DEADLOCKED = 16,    // its holders lead back to it, and all were seen blocked at one moment
    WAIT_WAKER_IS_PEER = 32, // the waker is the process at the other end of the pipe or socket
    WAIT_PEER_IS_BUSY =
        64, // that process has the pipe's other end, is not watched, and hardly blocks
    WAIT_PEER_IS_PARENT = 128, // it started the writer, perhaps through a shell
    WAIT_POLLS_NOTHING = 256,  // a poll with a timeout and no descriptor, which is a way to sleep
    WAIT_ACCEPTS = 512,        // a call to accept, which waits for a connection
    WAIT_LAST_FLAG = WAIT_ACCEPTS, // a capture may hold no higher one
};

// Waits are counted by length: under 10 us, under 100 us and so on, up to 10 s and over.
enum { WAIT_DECADES = 8 };

// What a thread waited for. `sampled` is 1 where the reason is inferred from other, like waits.
// A holder or waker is a tid, or a pid where only the process is known, or 0. It need not be a
// watched thread, so its name is kept here. Start a key from plain_wait.
#define WAIT_FIELDS(KEY, VALUE)                                                               \
    KEY(uint64_t, address, NUMBER, UINT64_MAX, 1)   /* of a futex, or 0 */                    \
    KEY(uint32_t, owner, OPTIONAL_INDEX, images, 1) /* as for an access */                    \
    KEY(uint32_t, text, TEXT, 0, 1)                 /* the file or socket */                  \
    KEY(uint32_t, reason, NUMBER, WAIT_LAST_REASON, 1)                                        \
    KEY(uint32_t, sampled, NUMBER, 1, 1)                                                      \
    KEY(uint32_t, flags, NUMBER, ALL_FLAGS(WAIT_LAST_FLAG), 2)                                \
    KEY(uint32_t, decade, NUMBER, WAIT_DECADES, 2) /* from 1; 0 if untimed or not over */     \
    KEY(uint32_t, stack, OPTIONAL_INDEX, nodes, 2) /* the waiter's, even without -g */        \
    KEY(int32_t, holder, SIGNED, 0, 2)                                                        \
    KEY(int32_t, holder_pid, SIGNED, 0, 2)                                                    \
    KEY(uint32_t, holder_comm, TEXT, 0, 2)                                                    \
    KEY(uint32_t, holder_stack, OPTIONAL_INDEX, nodes, 2) /* where it ran or waited */        \
    KEY(uint32_t, holder_wait, OPTIONAL_INDEX, waits, 2)  /* a row that has no holder_wait */ \
    KEY(int32_t, waker, SIGNED, 0, 2)                                                         \
    KEY(uint32_t, waker_comm, TEXT, 0, 2)

struct wait {
    DECLARE_ROW(wait_key, WAIT_FIELDS)
};

static inline struct wait_key plain_wait(enum wait_reason reason)
{
    return (struct wait_key){.owner = NO_INDEX,
                             .text = NO_INDEX,
                             .reason = reason,
                             .stack = NO_INDEX,
                             .holder_comm = NO_INDEX,
                             .holder_stack = NO_INDEX,
                             .holder_wait = NO_INDEX,
                             .waker_comm = NO_INDEX};
}

// A time in 32 bits, which an entry has to spare: the bits of a float of nanoseconds, rounded down.
// Larger times have larger bits.
enum { LONGEST_PACKED_TIME = 0x5f000000 }; // 2^63

static inline uint32_t pack_time(uint64_t time)
{
    const int dropped = time >> 24 ? 40 - __builtin_clzll(time) : 0;
    const float real = (float)(time >> dropped << dropped);
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return MIN(bits, (uint32_t)LONGEST_PACKED_TIME);
}

static inline uint64_t unpack_time(uint32_t bits)
{
    float real;
    memcpy(&real, &bits, sizeof real);
    return (uint64_t)real;
}

#define NO_CPU UINT16_MAX

// The sum of the samples that agree in every key field. For an event that measures waiting,
// `period` is the time waited and `samples` the number of waits that ended. `longest` is the
// packed time of the longest of them, with its part in earlier intervals; 0 where none was timed.
#define ENTRY_FIELDS(KEY, VALUE)                                                              \
    KEY(uint32_t, thread, INDEX, threads, 1)                                                  \
    KEY(uint32_t, stack, OPTIONAL_INDEX, nodes, 1)     /* none without a code address */      \
    KEY(uint32_t, access, OPTIONAL_INDEX, accesses, 1) /* for an address, source or weight */ \
    KEY(uint32_t, wait, OPTIONAL_INDEX, waits, 1)      /* for events that measure waiting */  \
    KEY(uint16_t, event, EVENT, 0, 1)                                                         \
    KEY(uint16_t, cpu, NUMBER, NO_CPU, 1)                                                     \
    VALUE(uint32_t, longest, NUMBER, LONGEST_PACKED_TIME, 2, MAX)                             \
    VALUE(uint64_t, samples, NUMBER, UINT64_MAX, 1, SUM)                                      \
    VALUE(uint64_t, period, NUMBER, UINT64_MAX, 1, SUM)                                       \
    VALUE(uint64_t, weight, NUMBER, UINT64_MAX, 1, SUM)

struct entry {
    DECLARE_ROW(entry_key, ENTRY_FIELDS)
};

// The sum of the entries of branch stacks that agree in every key field. An end that the CPU left
// out has no frame. `judged` counts those that say whether they were predicted, and `timed` those
// that give the cycles since the branch before.
#define BRANCH_FIELDS(KEY, VALUE)                             \
    KEY(uint32_t, thread, INDEX, threads, 2)                  \
    KEY(uint32_t, from, OPTIONAL_INDEX, frames, 2)            \
    KEY(uint32_t, to, OPTIONAL_INDEX, frames, 2)              \
    KEY(uint16_t, event, EVENT, 0, 2)                         \
    KEY(uint16_t, cpu, NUMBER, NO_CPU, 2)                     \
    VALUE(uint64_t, taken, NUMBER, UINT64_MAX, 2, SUM)        \
    VALUE(uint64_t, judged, NUMBER, UINT64_MAX, 2, SUM)       \
    VALUE(uint64_t, mispredicted, NUMBER, UINT64_MAX, 2, SUM) \
    VALUE(uint64_t, timed, NUMBER, UINT64_MAX, 2, SUM)        \
    VALUE(uint64_t, cycles, NUMBER, UINT64_MAX, 2, SUM)

struct branch {
    DECLARE_ROW(branch_key, BRANCH_FIELDS)
};

// A process under one title, which is its rewritten command line. One with nothing to tell has no
// row. `growth` is the anonymous memory that it has gained in the last `growth_time`, and still
// gains. `quota_limit` is the CPU quota that throttles it, in thousandths of a CPU, or 0.
#define PROCESS_FIELDS(KEY, VALUE)                              \
    KEY(int32_t, pid, SIGNED, 0, 2)                             \
    KEY(uint32_t, title, TEXT, 0, 2)                            \
    VALUE(uint64_t, seen_at, NUMBER, UINT64_MAX, 2, MAX)        \
    VALUE(uint64_t, growth, NUMBER, UINT64_MAX, 2, LATEST)      \
    VALUE(uint64_t, growth_time, NUMBER, UINT64_MAX, 2, LATEST) \
    VALUE(uint32_t, quota_limit, NUMBER, UINT32_MAX, 2, LATEST) \
    VALUE(uint32_t, has_epoll, NUMBER, 1, 2, LATEST)

struct process_info {
    DECLARE_ROW(process_info_key, PROCESS_FIELDS)
};

// The callers of a few of a growing process's page faults, even without -g. No view reads them, and
// a fold drops them.
#define FAULT_STACK_FIELDS(KEY, VALUE)    \
    KEY(int32_t, pid, SIGNED, 0, 2)       \
    KEY(uint32_t, stack, INDEX, nodes, 2) \
    VALUE(uint64_t, samples, NUMBER, UINT64_MAX, 2, SUM)

struct fault_stack {
    DECLARE_ROW(fault_stack_key, FAULT_STACK_FIELDS)
};

#define TOPDOWN_SHARE_FIELD(NAME, name, VALUE) VALUE(uint64_t, name, NUMBER, UINT64_MAX, 2, SUM)

// What became of a thread's issue slots on one type of core, which `pmu` names on a hybrid CPU.
// The times are those of a struct topdown_reading, and `scaled` is a part of `usable`. `known` has
// a bit for each enum topdown_share that was measured.
#define TOPDOWN_FIELDS(KEY, VALUE)                                 \
    KEY(uint32_t, thread, INDEX, threads, 2)                       \
    KEY(uint32_t, pmu, TEXT, 0, 2)                                 \
    VALUE(uint64_t, enabled, NUMBER, UINT64_MAX, 2, SUM)           \
    VALUE(uint64_t, running, NUMBER, UINT64_MAX, 2, SUM)           \
    VALUE(uint64_t, usable, NUMBER, UINT64_MAX, 2, SUM)            \
    VALUE(uint64_t, unusable, NUMBER, UINT64_MAX, 2, SUM)          \
    VALUE(uint64_t, scaled, NUMBER, UINT64_MAX, 2, SUM)            \
    VALUE(uint32_t, known, NUMBER, (1U << SHARE_COUNT) - 1, 2, OR) \
    VALUE(uint64_t, slots, NUMBER, UINT64_MAX, 2, SUM)             \
    EACH_TOPDOWN_SHARE(TOPDOWN_SHARE_FIELD, VALUE)

struct topdown {
    DECLARE_ROW(topdown_key, TOPDOWN_FIELDS)
};
