#include "pmu/files/descriptors.h"

#include "pmu/proc/usage.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

bool descriptor_identify(const struct kernel *kernel, struct task_fd descriptor,
                         struct file_identity *identity)
{
    AUTO_FREE char *path =
        alloc_format("%s/%d/fd/%d", kernel->proc_root, descriptor.tid, descriptor.fd);
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO | STATX_SIZE, &status) !=
        0)
        return false;
    *identity = (struct file_identity){makedev(status.stx_dev_major, status.stx_dev_minor),
                                       status.stx_ino, status.stx_mode & S_IFMT, status.stx_size};
    return true;
}

bool descriptor_is_of(const struct kernel *kernel, struct task_fd descriptor,
                      const struct file_identity *file)
{
    struct file_identity other;
    return descriptor_identify(kernel, descriptor, &other) && other.device == file->device &&
           other.inode == file->inode;
}

// Gives the text to split into lines, or NULL.
static char *read_info(const struct kernel *kernel, struct task_fd descriptor, struct buffer *info)
{
    return kernel_read_proc(kernel, info, "%d/fdinfo/%d", descriptor.tid, descriptor.fd) &&
                   info->length
               ? info->bytes
               : NULL;
}

int descriptor_flags(const struct kernel *kernel, struct task_fd descriptor)
{
    static const char label[] = "\nflags:";
    AUTO_BUFFER struct buffer info = {0};
    const char *text = read_info(kernel, descriptor, &info);
    const char *line = text ? strstr(text, label) : NULL;
    return line ? (int)(strtoul(line + strlen(label), NULL, 8) & INT32_MAX) : -1;
}

bool descriptor_position(const struct kernel *kernel, struct task_fd descriptor, uint64_t *position)
{
    AUTO_BUFFER struct buffer info = {0};
    const char *text = read_info(kernel, descriptor, &info);
    return text && usage_find_number(text, "pos:", position);
}

bool descriptor_may_share_position(struct task_fd one, struct task_fd other)
{
    const long order = syscall(SYS_kcmp, one.tid, other.tid, KCMP_FILE, one.fd, other.fd);
    return order == 0 || (order < 0 && errno != ESRCH && errno != EBADF);
}

// "1: POSIX  ADVISORY  WRITE 812 fe:01:4242 0 EOF". A waiter's line has "->" as its second word.
static void parse_lock(char *line, struct file_locks *locks)
{
    enum { KIND = 1, MODE = 3, PID, MAJOR, MINOR, INODE, FIRST, LAST, WORDS };
    const char *words[WORDS];
    char *rest = NULL;
    for (size_t i = 0; i < WORDS; i++)
        if (!(words[i] = strtok_r(i ? NULL : line, " \t:", &rest)))
            return;
    const bool is_flock = strcmp(words[KIND], "FLOCK") == 0;
    if (!is_flock && strcmp(words[KIND], "POSIX") != 0 && strcmp(words[KIND], "OFDLCK") != 0)
        return;
    vector_push(
        &locks->all,
        (struct file_lock){
            .is_flock = is_flock,
            .is_exclusive = strcmp(words[MODE], "WRITE") == 0,
            .pid = (int32_t)strtol(words[PID], NULL, 10),
            .first = strtoull(words[FIRST], NULL, 10),
            .last = strcmp(words[LAST], "EOF") == 0 ? UINT64_MAX : strtoull(words[LAST], NULL, 10),
            .device = makedev((unsigned)strtoul(words[MAJOR], NULL, 16),
                              (unsigned)strtoul(words[MINOR], NULL, 16)),
            .inode = strtoull(words[INODE], NULL, 10),
        });
}

void descriptor_read_locks(const struct kernel *kernel, struct task_fd descriptor,
                           struct file_locks *locks)
{
    static const char label[] = "lock:";
    AUTO_BUFFER struct buffer info = {0};
    for (char *rest = read_info(kernel, descriptor, &info), *line; (line = strsep(&rest, "\n"));)
        if (starts_with(line, label))
            parse_lock(line + strlen(label), locks);
}

void descriptor_read_watched(const struct kernel *kernel, struct task_fd epoll, struct id_list *fds)
{
    static const char label[] = "tfd:";
    AUTO_BUFFER struct buffer info = {0};
    for (char *rest = read_info(kernel, epoll, &info), *line; (line = strsep(&rest, "\n"));)
        if (starts_with(line, label))
            vector_push(&fds->ids, (int32_t)strtol(line + strlen(label), NULL, 10));
}

void procfs_read_locks(const struct kernel *kernel, struct file_locks *locks)
{
    AUTO_BUFFER struct buffer table = {0};
    if (kernel_read_proc(kernel, &table, "locks") && table.length)
        for (char *rest = table.bytes; rest;)
            parse_lock(strsep(&rest, "\n"), locks);
}

bool file_locks_conflict(const struct file_lock *one, const struct file_lock *other)
{
    return one->is_flock == other->is_flock && (one->is_exclusive || other->is_exclusive) &&
           one->first <= other->last && other->first <= one->last;
}
