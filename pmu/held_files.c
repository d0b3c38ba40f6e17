#include "pmu/held_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static bool read_start(int fd, char *text, size_t size)
{
    const ssize_t got = TEMP_FAILURE_RETRY(pread(fd, text, size - 1, 0));
    text[MAX(got, 0)] = '\0';
    return got >= 0;
}

static void let_go(struct held_file *file)
{
    const int cause = errno;
    if (file->tid)
        close(file->fd);
    file->tid = 0;
    errno = cause;
}

static bool may_hold(struct held_files *files, int fd)
{
    struct rlimit limit;
    if (!files->fd_limit && getrlimit(RLIMIT_NOFILE, &limit) == 0)
        files->fd_limit = (int)MIN(limit.rlim_cur, INT_MAX);
    return fd < files->fd_limit / 2;
}

bool held_files_read(struct held_files *files, const struct kernel *kernel, int32_t pid,
                     int32_t tid, const char *name, char *text, size_t size)
{
    struct held_file *file = &files->slots[(uint32_t)tid % COUNT_OF(files->slots)];
    // Once its thread has ended, a file fails to be read, even if another thread has the id.
    if (tid && file->tid == tid && read_start(file->fd, text, size))
        return true;
    let_go(file);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d/task/%d/%s", kernel->proc_root, pid, tid, name);
    errno = ESRCH;
    const int fd = tid ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : -1;
    if (fd < 0)
        return false;
    *file = (struct held_file){tid, fd};
    const bool done = read_start(fd, text, size);
    if (!done || !may_hold(files, fd))
        let_go(file);
    return done;
}

void held_files_close(struct held_files *files)
{
    for (size_t i = 0; i < COUNT_OF(files->slots); i++)
        let_go(&files->slots[i]);
}
