#include "pmu/files/open_files.h"

#include "util/clock.h"
#include "util/hash.h"

#include <limits.h>
#include <unistd.h>

enum { MOST_OPEN_FILES = 1 << 18 };

static uint64_t name_of(const char *link)
{
    const char *slash = strrchr(link, '/');
    return hash_string(slash ? slash + 1 : link);
}

static int compare_files(const void *first, const void *second)
{
    const struct open_file *a = first, *b = second;
    if (a->name != b->name)
        return COMPARE(a->name, b->name);
    const struct task_fd one = a->descriptor, other = b->descriptor;
    return COMPARE(one.tid, other.tid) ?: COMPARE(one.fd, other.fd);
}

// False once the process has no more.
static bool read_next(struct open_files *files, const struct kernel *kernel, int32_t pid)
{
    if (!files->folder) {
        AUTO_FREE char *path = alloc_format("%s/%d/fd", kernel->proc_root, pid);
        files->folder = opendir(path);
        files->was_denied |= !files->folder && errno == EACCES;
    }
    const struct dirent *entry = files->folder ? readdir(files->folder) : NULL;
    if (!entry || files->found.count == MOST_OPEN_FILES)
        return false;
    char link[PATH_MAX];
    const ssize_t length = readlinkat(dirfd(files->folder), entry->d_name, link, sizeof link - 1);
    if (length <= 0) {
        files->was_denied |= errno == EACCES;
        return errno != EACCES;
    }
    link[length] = '\0';
    vector_push(&files->found,
                (struct open_file){name_of(link), {pid, (int)strtol(entry->d_name, NULL, 10)}});
    return true;
}

static void close_folder(struct open_files *files)
{
    if (files->folder)
        closedir(files->folder);
    files->folder = NULL;
}

void open_files_scan(struct open_files *files, const struct kernel *kernel, uint64_t until)
{
    if (!files->began_at) {
        files->began_at = clock_now();
        procfs_list_processes(kernel, &files->pids);
    }
    const int32_t own = getpid();
    while (files->pids.ids.count) {
        if (clock_now() >= until)
            return;
        const int32_t pid = files->pids.ids.items[files->pids.ids.count - 1];
        if (pid == own || !read_next(files, kernel, pid)) {
            close_folder(files);
            files->pids.ids.count--;
        }
    }
    vector_sort(&files->found, compare_files);
    vector_free(&files->all);
    memcpy(&files->all, &files->found, sizeof files->all);
    memset(&files->found, 0, sizeof files->found);
    files->as_of = files->began_at;
    files->began_at = 0;
}

const struct open_file *open_files_find(const struct open_files *files, const char *link,
                                        size_t *count)
{
    const uint64_t name = name_of(link);
    size_t first = 0;
    for (size_t end = files->all.count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (files->all.items[middle].name < name)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < files->all.count && files->all.items[first + *count].name == name)
        ++*count;
    return *count ? &files->all.items[first] : NULL;
}

void open_files_free(struct open_files *files)
{
    close_folder(files);
    vector_free(&files->all);
    vector_free(&files->found);
    vector_free(&files->pids.ids);
}
