#include "pmu/proc/procfs.h"

#include "util/clock.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool malformed(void)
{
    errno = EPROTO;
    return false;
}

static bool list_numbers(const char *path, struct id_list *list)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (isdigit((unsigned char)entry->d_name[0]))
            vector_push(&list->ids, (int32_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return true;
}

bool procfs_list_processes(const struct kernel *kernel, struct id_list *pids)
{
    return list_numbers(kernel->proc_root, pids);
}

bool procfs_list_threads(const struct kernel *kernel, int32_t pid, struct id_list *tids)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d/task", kernel->proc_root, pid);
    return list_numbers(path, tids);
}

// Reads a number and steps over the one character that ends it.
static uint64_t next_number(const char **text, int base)
{
    char *end;
    const uint64_t number = strtoull(*text, &end, base);
    *text = *end ? end + 1 : end;
    return number;
}

// A name may hold spaces and parentheses, so it ends at the last ")".
static bool parse_stat(const char *text, struct task_stat *stat)
{
    enum {
        PARENT = 4,
        FLAGS = 9,
        USER_TICKS = 14,
        SYSTEM_TICKS = 15,
        CHILDREN_TICKS = 16,
        STARTED = 22,
        CPU = 39
    };
    enum { PF_EXITING = 4 };
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close < open || close[1] != ' ' || !close[2])
        return malformed();
    *stat = (struct task_stat){.state = close[2]};
    memcpy(stat->comm, open + 1, MIN((size_t)(close - open - 1), COMM_SIZE - 1));
    uint64_t fields[CPU + 1];
    text = close + 3;
    for (int i = PARENT; i <= CPU; i++)
        fields[i] = next_number(&text, 10);
    stat->parent_pid = (int32_t)fields[PARENT];
    stat->is_exiting = fields[FLAGS] & PF_EXITING;
    stat->cpu_ticks = fields[USER_TICKS] + fields[SYSTEM_TICKS];
    stat->children_ticks = fields[CHILDREN_TICKS] + fields[CHILDREN_TICKS + 1];
    stat->started_at = clock_ticks_to_ns(fields[STARTED]);
    stat->cpu = (int32_t)fields[CPU];
    return true;
}

bool procfs_read_stat(const struct kernel *kernel, int32_t pid, int32_t tid, struct task_stat *stat)
{
    AUTO_BUFFER struct buffer content = {0};
    return kernel_read_proc(kernel, &content, "%d/task/%d/stat", pid, tid) &&
           parse_stat(buffer_text(&content), stat);
}

// The kernel escapes a line end in a name, so no name can pass for one of these lines.
bool procfs_read_switches(const struct kernel *kernel, int32_t pid, int32_t tid,
                          struct task_switches *switches)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    AUTO_BUFFER struct buffer content = {0};
    if (!kernel_read_proc(kernel, &content, "%d/task/%d/status", pid, tid))
        return false;
    const char *line = strstr(buffer_text(&content), label);
    if (!line)
        return malformed();
    switches->voluntary = strtoull(line + strlen(label), NULL, 10);
    switches->is_runnable = strstr(buffer_text(&content), "\nState:\tR");
    return true;
}

bool procfs_has_ended(const struct kernel *kernel, int32_t pid, int32_t tid)
{
    struct task_stat stat;
    if (procfs_read_stat(kernel, pid, tid, &stat))
        return stat.is_exiting;
    return kill(tid, 0) != 0 && errno == ESRCH;
}

bool procfs_read_schedstat(const struct kernel *kernel, struct held_file *held, int32_t pid,
                           int32_t tid, struct task_schedstat *schedstat)
{
    char line[80];
    if (!held_file_read(held, kernel, pid, tid, "schedstat", line, sizeof line))
        return false;
    const char *text = line;
    schedstat->running = next_number(&text, 10);
    schedstat->queued = next_number(&text, 10);
    schedstat->slices = next_number(&text, 10);
    return *line || malformed();
}

bool procfs_read_syscall(const struct kernel *kernel, struct held_file *held, int32_t pid,
                         int32_t tid, struct task_syscall *call)
{
    char line[256];
    if (!held_file_read(held, kernel, pid, tid, "syscall", line, sizeof line))
        return false;
    const char *text = line;
    *call = (struct task_syscall){.number = SYSCALL_RUNNING};
    if (*text != '-' && !isdigit((unsigned char)*text))
        return *text == 'r' || malformed();
    const int64_t number = (int64_t)next_number(&text, 10);
    call->number = MAX(number, SYSCALL_NONE);
    for (size_t i = 0; number >= 0 && i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = next_number(&text, 16);
    call->sp = next_number(&text, 16);
    call->pc = next_number(&text, 16);
    return true;
}

bool procfs_read_status(const struct kernel *kernel, int32_t tid, const char *field, int64_t *value)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!kernel_read_proc(kernel, &content, "%d/status", tid))
        return false;
    char label[64];
    const int length = snprintf(label, sizeof label, "\n%s:", field);
    const char *line = strstr(buffer_text(&content), label);
    if (!line)
        return malformed();
    *value = strtoll(line + length, NULL, 10);
    return true;
}

bool procfs_read_command(const struct kernel *kernel, int32_t pid, struct buffer *command)
{
    if (!kernel_read_proc(kernel, command, "%d/cmdline", pid))
        return false;
    while (command->length && !command->bytes[command->length - 1])
        command->length--;
    for (size_t i = 0; i < command->length; i++)
        if (!command->bytes[i])
            command->bytes[i] = ' ';
    struct task_stat stat;
    if (!command->length && procfs_read_stat(kernel, pid, pid, &stat))
        buffer_add_string(command, stat.comm);
    return true;
}

// "55d0c8a00000-55d0c8a21000 r-xp 00002000 fe:01 1234    /usr/bin/name"
static bool parse_mapping(const char *line, struct record_mmap *mmap)
{
    *mmap = (struct record_mmap){.start = next_number(&line, 16)};
    const uint64_t end = next_number(&line, 16);
    if (end <= mmap->start || strnlen(line, 5) < 5)
        return false;
    mmap->length = end - mmap->start;
    mmap->executable = line[2] == 'x';
    line += 5;
    mmap->file_offset = next_number(&line, 16);
    mmap->major = (uint32_t)next_number(&line, 16);
    mmap->minor = (uint32_t)next_number(&line, 16);
    mmap->inode = next_number(&line, 10);
    line += strspn(line, " ");
    mmap->path = *line ? line : "//anon"; // as the kernel's own records name it
    return true;
}

// Gives the thread whose view of the mappings was read, or -1.
static int32_t read_living_maps(const struct kernel *kernel, int32_t pid, struct buffer *content)
{
    if (!kernel_read_proc(kernel, content, "%d/maps", pid))
        return -1;
    int32_t reader = pid;
    struct id_list threads = {0};
    if (!content->length)
        procfs_list_threads(kernel, pid, &threads);
    for_each (tid, &threads.ids)
        if (!content->length && kernel_read_proc(kernel, content, "%d/task/%d/maps", pid, *tid))
            reader = *tid;
    vector_free(&threads.ids);
    return reader;
}

bool procfs_read_maps(const struct kernel *kernel, int32_t pid, const struct record_sink *sink)
{
    AUTO_BUFFER struct buffer content = {0};
    struct record record = {.type = RECORD_MMAP, .pid = pid, .cpu = -1};
    record.tid = read_living_maps(kernel, pid, &content);
    if (record.tid < 0)
        return false;
    for (char *rest = content.length ? content.bytes : NULL; rest;)
        if (parse_mapping(strsep(&rest, "\n"), &record.mmap))
            sink->take(sink->context, &record);
    return true;
}

char *procfs_read_descriptor(const struct kernel *kernel, int32_t pid, int32_t tid, int fd)
{
    char path[PATH_MAX], target[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d/task/%d/fd/%d", kernel->proc_root, pid, tid, fd);
    const ssize_t length = readlink(path, target, sizeof target);
    return length > 0 ? alloc_format("%.*s", (int)length, target) : NULL;
}
