// Reads one small file of /proc for thread after thread. Opening costs far more than reading, so
// the files of the latest threads stay open. Each takes about 5 KB of the kernel's memory.
#pragma once

#include "pmu/kernel.h"

enum { HELD_FILES = 2048 };

// All zeroes is ready for use.
struct held_files {
    struct held_file {
        int32_t tid; // 0 for none
        int fd;
    } slots[HELD_FILES];
    int fd_limit; // most descriptors are left for events that the user may add
};

// Puts the start of /proc/PID/task/TID/NAME, which is always the same name, into `text`, and ends
// it with a zero. On failure errno is set.
bool held_files_read(struct held_files *files, const struct kernel *kernel, int32_t pid,
                     int32_t tid, const char *name, char *text, size_t size);
void held_files_close(struct held_files *files);
