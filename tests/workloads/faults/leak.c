// Memory that is never given back.
#include "faults.h"

#include <string.h>
#include <sys/mman.h>

// It stands for a library's frames, by its name and its size.
KNOWN static void uv_fill(char *memory, size_t size)
{
    volatile char frames[600] = {1};
    memset(memory, frames[0], size);
    KEEP_FRAME();
}

KNOWN static void *remember_request(size_t size)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uv_fill(memory, size);
    return memory;
}

// The healthy one fills a cache as it starts, and then frees what it takes.
static void *leaker(void *unused)
{
    enum { SIZE = 80 << 10, CACHED = 100 };
    for (int i = 0;; i++, usleep(10000)) {
        void *memory = remember_request(SIZE);
        if (healthy && i >= CACHED)
            munmap(memory, SIZE);
    }
    return unused;
}

void leak(void)
{
    start_thread(leaker, NULL);
}

KNOWN static void render_reply(void)
{
    enum { SIZE = 256 << 10 };
    char *reply = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uv_fill(reply, SIZE);
    munmap(reply, SIZE);
}

static void *replier(void *unused)
{
    for (;; usleep(5000))
        render_reply();
    return unused;
}

// Other code touches far more pages than the leak does, and frees them all.
void leak_beside_churn(void)
{
    leak();
    start_thread(replier, NULL);
}
