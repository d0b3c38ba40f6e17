// What /proc tells of another process's descriptors. Any may be closed at any moment.
#pragma once

#include "pmu/proc/procfs.h"

struct task_fd {
    int32_t tid; // any thread of its process
    int fd;
};

struct file_identity {
    uint64_t device, inode;
    uint32_t type; // as S_IFREG
    uint64_t size;
};

// A lock that is held, or asked for.
struct file_lock {
    bool is_flock; // flock's locks and fcntl's do not see one another
    bool is_exclusive;
    int32_t pid;          // that took it; -1 where it belongs to an open file
    uint64_t first, last; // bytes
    uint64_t device, inode;
};

struct file_locks {
    VECTOR(struct file_lock) all;
};

// It never asks a file system's server, which may be what the target waits for.
bool descriptor_identify(const struct kernel *kernel, struct task_fd descriptor,
                         struct file_identity *identity);
bool descriptor_is_of(const struct kernel *kernel, struct task_fd descriptor,
                      const struct file_identity *file);
// As open takes them; or -1.
int descriptor_flags(const struct kernel *kernel, struct task_fd descriptor);
bool descriptor_position(const struct kernel *kernel, struct task_fd descriptor,
                         uint64_t *position);
// Whether they are one open file, or the kernel will not say.
bool descriptor_may_share_position(struct task_fd one, struct task_fd other);
// These append: the locks that are held through it, and what an epoll descriptor watches.
void descriptor_read_locks(const struct kernel *kernel, struct task_fd descriptor,
                           struct file_locks *locks);
void descriptor_read_watched(const struct kernel *kernel, struct task_fd epoll,
                             struct id_list *fds);
// Appends all locks that are held on the machine. The kernel holds up every other use of file
// locks meanwhile, for some milliseconds.
void procfs_read_locks(const struct kernel *kernel, struct file_locks *locks);
bool file_locks_conflict(const struct file_lock *one, const struct file_lock *other);
