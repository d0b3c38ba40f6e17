// Threads that wait for the disk.
#include "faults.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <string.h>
#include <sys/syscall.h>

KNOWN static void commit_request(int fd)
{
    static const char record[4096];
    if (pwrite(fd, record, sizeof record, 0) > 0 && !healthy)
        fsync(fd);
    KEEP_FRAME();
}

static void *committer(void *unused)
{
    name_thread("committer");
    for (const int fd = open("journal", O_WRONLY | O_CREAT, 0666);; usleep(healthy ? 1000 : 100))
        commit_request(fd);
    return unused;
}

void sync_each(void)
{
    start_thread(committer, NULL);
}

static aio_context_t context;

KNOWN static void await_block(void)
{
    syscall(SYS_io_getevents, context, 1, 1, &(struct io_event){0}, NULL);
    KEEP_FRAME();
}

static void *collect_blocks(void *unused)
{
    name_thread("collector");
    for (;;)
        await_block();
    return unused;
}

enum { BLOCK_BYTES = 1 << 20 };

// Makes a file of one block, which is read past the page cache. Gives a request for that block.
static struct iocb make_direct_file(const char *name)
{
    void *block = aligned_alloc(4096, BLOCK_BYTES);
    const int fd = open(name, O_RDWR | O_CREAT | O_DIRECT, 0666);
    if (!block || write(fd, memset(block, 1, BLOCK_BYTES), BLOCK_BYTES) < 0)
        abort();
    return (struct iocb){.aio_lio_opcode = IOCB_CMD_PREAD,
                         .aio_fildes = (uint32_t)fd,
                         .aio_buf = (uintptr_t)block,
                         .aio_nbytes = BLOCK_BYTES};
}

// The healthy one reads now and then, and another thread waits for those reads.
static void *read_blocks(void *unused)
{
    name_thread("reader");
    struct iocb request = make_direct_file("table");
    for (; syscall(SYS_io_submit, context, 1, &(struct iocb *){&request}) == 1; rest_if_healthy())
        if (!healthy)
            await_block();
    return unused;
}

// It has read much in the past, and nothing is under way in its context.
static void *load_and_stand_by(void *unused)
{
    name_thread("standby");
    const struct iocb request = make_direct_file("index");
    aio_context_t own = 0;
    if (pread((int)request.aio_fildes, (void *)(uintptr_t)request.aio_buf, BLOCK_BYTES, 0) < 0 ||
        syscall(SYS_io_setup, 1, &own) != 0)
        abort();
    syscall(SYS_io_getevents, own, 1, 1, &(struct io_event){0}, NULL);
    return unused;
}

void read_asynchronously(void)
{
    if (syscall(SYS_io_setup, 64, &context) != 0)
        abort();
    start_thread(read_blocks, NULL);
    if (healthy) {
        start_thread(collect_blocks, NULL);
        start_thread(load_and_stand_by, NULL);
    }
}
