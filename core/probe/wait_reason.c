#include "core/probe/wait_reason.h"

#include "util/text.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>

// These have one number on every machine, and old headers lack them.
enum {
    CALL_IO_URING_ENTER = 426,
    CALL_EPOLL_PWAIT2 = 441,
    CALL_FUTEX_WAITV = 449,
    CALL_FUTEX_WAIT = 455
};
enum { COMMAND_LOCK_PI2 = 13 };

#define NUMBERED(number, name, reason, object, flags) \
    {number, #name, {WAIT_##reason, OBJECT_##object, flags}},
#define CALL(name, reason, object) NUMBERED(SYS_##name, name, reason, object, 0)
#define IDLE(name, reason, object) NUMBERED(SYS_##name, name, reason, object, WAIT_FOR_EVENT)
#define ACCEPT(name) NUMBERED(SYS_##name, name, READ, DESCRIPTOR, WAIT_FOR_EVENT | WAIT_ACCEPTS)

static const struct {
    int64_t number;
    const char *name;
    struct wait_cause cause;
} syscalls[] = {
    // clang-format off
    IDLE(futex, FUTEX, ADDRESS)
    CALL(nanosleep, SLEEP, NONE)      CALL(clock_nanosleep, SLEEP, NONE)
    IDLE(rt_sigsuspend, SLEEP, NONE)  IDLE(rt_sigtimedwait, SLEEP, NONE)
    IDLE(ppoll, POLL, POLL_LIST)      IDLE(pselect6, POLL, SELECT_SETS)
    IDLE(epoll_pwait, POLL, EPOLL)    ACCEPT(accept4)
    CALL(read, READ, DESCRIPTOR)      CALL(readv, READ, DESCRIPTOR)
    CALL(pread64, READ, DESCRIPTOR)   CALL(preadv, READ, DESCRIPTOR)
    CALL(preadv2, READ, DESCRIPTOR)   CALL(recvfrom, READ, DESCRIPTOR)
    CALL(recvmsg, READ, DESCRIPTOR)   CALL(recvmmsg, READ, DESCRIPTOR)
    CALL(write, WRITE, DESCRIPTOR)    CALL(writev, WRITE, DESCRIPTOR)
    CALL(pwrite64, WRITE, DESCRIPTOR) CALL(pwritev, WRITE, DESCRIPTOR)
    CALL(pwritev2, WRITE, DESCRIPTOR) CALL(sendto, WRITE, DESCRIPTOR)
    CALL(sendmsg, WRITE, DESCRIPTOR)  CALL(sendmmsg, WRITE, DESCRIPTOR)
    CALL(sendfile, WRITE, DESCRIPTOR) CALL(connect, WRITE, DESCRIPTOR)
    CALL(fsync, DISK, DESCRIPTOR)     CALL(fdatasync, DISK, DESCRIPTOR)
    CALL(syncfs, DISK, DESCRIPTOR)    CALL(sync, DISK, NONE)
    CALL(msync, DISK, NONE)           IDLE(io_getevents, DISK, NONE)
    CALL(waitid, CHILD, NONE)         CALL(wait4, CHILD, NONE)
    CALL(fcntl, OTHER, DESCRIPTOR)    CALL(ioctl, OTHER, DESCRIPTOR)
    NUMBERED(SYS_flock, flock, FILE_LOCK, DESCRIPTOR, WAIT_ON_LOCK)
    NUMBERED(CALL_IO_URING_ENTER, io_uring_enter, IO_URING, DESCRIPTOR, 0)
    NUMBERED(CALL_EPOLL_PWAIT2, epoll_pwait2, POLL, EPOLL, WAIT_FOR_EVENT)
    NUMBERED(CALL_FUTEX_WAITV, futex_waitv, FUTEX, FUTEX_LIST, WAIT_FOR_EVENT)
    NUMBERED(CALL_FUTEX_WAIT, futex_wait, FUTEX, ADDRESS, WAIT_FOR_EVENT)
#ifdef SYS_sync_file_range
    CALL(sync_file_range, DISK, DESCRIPTOR)
#endif
#ifdef SYS_io_pgetevents
    IDLE(io_pgetevents, DISK, NONE)
#endif
#ifdef SYS_accept
    ACCEPT(accept)
#endif
#ifdef SYS_poll
    IDLE(poll, POLL, POLL_LIST)       IDLE(select, POLL, SELECT_SETS)
    IDLE(epoll_wait, POLL, EPOLL)     IDLE(pause, SLEEP, NONE)
    CALL(vfork, CHILD, NONE)
#endif
    // clang-format on
};

// Parts of kernel function names, the more telling first.
static const struct {
    const char *part;
    enum wait_reason reason;
} wchans[] = {
    {"lock_inode_wait", WAIT_FILE_LOCK},
    {"setlk", WAIT_FILE_LOCK},
    {"sys_flock", WAIT_FILE_LOCK},
    {"cqring_wait", WAIT_IO_URING},
    {"io_uring", WAIT_IO_URING},
    {"dio_await", WAIT_DISK},
    {"futex", WAIT_FUTEX},
    {"nanosleep", WAIT_SLEEP},
    {"pause", WAIT_SLEEP},
    {"sigsuspend", WAIT_SLEEP},
    {"sigtimedwait", WAIT_SLEEP},
    {"poll", WAIT_POLL},
    {"select", WAIT_POLL},
    {"do_wait", WAIT_CHILD},
    {"vfork", WAIT_CHILD},
    {"kernel_clone", WAIT_CHILD},
    {"fault", WAIT_PAGE_FAULT},
    {"folio_wait", WAIT_DISK},
    {"wait_on_page", WAIT_DISK},
    {"lock_page", WAIT_DISK},
    {"on_buffer", WAIT_DISK},
    {"io_schedule", WAIT_DISK},
    {"submit_bio", WAIT_DISK},
    {"blk_", WAIT_DISK},
    {"rq_qos", WAIT_DISK},
    {"jbd2_log_wait", WAIT_DISK},
    {"xlog_", WAIT_DISK},
    {"iomap_dio", WAIT_DISK},
    {"dirty_pages", WAIT_DISK},
    {"_read", WAIT_READ},
    {"recv", WAIT_READ},
    {"data_wait", WAIT_READ},
    {"wait_data", WAIT_READ},
    {"more_packets", WAIT_READ},
    {"accept", WAIT_READ},
    {"_write", WAIT_WRITE},
    {"send", WAIT_WRITE},
    {"wait_memory", WAIT_WRITE},
};

// A 32-bit process numbers its system calls otherwise, and a kernel thread makes none.
bool syscall_is_native(const struct task_syscall *call)
{
    return sizeof(long) == 4 ? call->sp != 0 : call->sp > UINT32_MAX;
}

bool syscall_changes_mappings(const struct task_syscall *call)
{
#ifdef SYS_mmap2
    const long map = SYS_mmap2;
#else
    const long map = SYS_mmap;
#endif
    return call->number == map || call->number == SYS_munmap || call->number == SYS_mremap ||
           call->number == SYS_mprotect || call->number == SYS_brk;
}

enum futex_use futex_use_of(const struct task_syscall *call)
{
    enum { CONTENDED = 2 }; // in the usual lock of three states
    if (call->number != SYS_futex)
        return FUTEX_USE_NONE;
    const int command = (int)call->arguments[1] & FUTEX_CMD_MASK;
    if (command == FUTEX_LOCK_PI || command == COMMAND_LOCK_PI2)
        return FUTEX_USE_INHERITING;
    if (command == FUTEX_WAIT && (uint32_t)call->arguments[2] == CONTENDED)
        return FUTEX_USE_LOCK;
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ? FUTEX_USE_ANY : FUTEX_USE_NONE;
}

// musl's conditions wait as a contended mutex does, but on a word in the waiter's own frame.
static bool is_in_own_frame(const struct task_syscall *call)
{
    enum { INNERMOST_FRAMES = 512 }; // bytes
    return call->arguments[0] - call->sp < INNERMOST_FRAMES;
}

// ppoll takes its timeout by a pointer, and poll as a number that is negative for none.
static bool polls_nothing(enum wait_object object, const struct task_syscall *call)
{
    if (object == OBJECT_SELECT_SETS)
        return !(uint32_t)call->arguments[0] && call->arguments[4];
    return object == OBJECT_POLL_LIST && !(uint32_t)call->arguments[1] &&
           (call->number == SYS_ppoll ? call->arguments[2] != 0 : (int32_t)call->arguments[2] > 0);
}

static struct wait_cause refine(struct wait_cause cause, const struct task_syscall *call)
{
    const enum futex_use use = futex_use_of(call);
    const int command = (int)call->arguments[1];
    if ((use == FUTEX_USE_LOCK && !is_in_own_frame(call)) || use == FUTEX_USE_INHERITING)
        cause.flags = WAIT_ON_LOCK;
    if (cause.reason == WAIT_FUTEX && call->arguments[call->number == CALL_FUTEX_WAIT ? 4 : 3])
        cause.flags |= WAIT_HAS_TIMEOUT;
    if (polls_nothing(cause.object, call))
        cause.flags |= WAIT_POLLS_NOTHING;
    if (call->number == SYS_fcntl && (command == F_SETLKW || command == F_OFD_SETLKW))
        cause = (struct wait_cause){WAIT_FILE_LOCK, OBJECT_DESCRIPTOR, WAIT_ON_LOCK};
    return cause;
}

struct wait_cause wait_cause_of_syscall(const struct task_syscall *call)
{
    for (size_t i = 0; syscall_is_native(call) && i < COUNT_OF(syscalls); i++)
        if (syscalls[i].number == call->number)
            return refine(syscalls[i].cause, call);
    return (struct wait_cause){WAIT_UNKNOWN, OBJECT_NONE, 0};
}

// Entry points have names like __x64_sys_read, __arm64_sys_read and __do_sys_read.
struct wait_cause wait_cause_of_entry_point(const char *function)
{
    static const char mark[] = "_sys_";
    const char *name = starts_with(function, "__") ? strstr(function, mark) : NULL;
    for (size_t i = 0; name && i < COUNT_OF(syscalls); i++)
        if (strcmp(name + strlen(mark), syscalls[i].name) == 0)
            return syscalls[i].cause;
    return (struct wait_cause){WAIT_UNKNOWN, OBJECT_NONE, 0};
}

enum wait_reason wait_reason_of_wchan(const char *wchan)
{
    for (size_t i = 0; i < COUNT_OF(wchans); i++)
        if (strstr(wchan, wchans[i].part))
            return wchans[i].reason;
    return *wchan && strcmp(wchan, "0") != 0 ? WAIT_OTHER : WAIT_UNKNOWN;
}
