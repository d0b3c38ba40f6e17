#include "pmu/files/sockets.h"
#include "pmu/proc/procfs.h"
#include "tests/support/harness.h"

#include <errno.h>
#include <sys/resource.h>

static const struct kernel fixture = {.proc_root = "proc"};

TEST(a_name_may_hold_parentheses_spaces_and_newlines)
{
    write_file("proc/7/task/8/stat",
               "8 (a) S 1\n(b) D 42 7 7 0 -1 0 0 0 0 0 30 12 0 0 20 0 1 0 5 0 0 "
               "0 0 0 0 0 0 0 0 0 0 0 0 0 17 3 0 0\n");
    struct task_stat stat;
    ck_assert(procfs_read_stat(&fixture, 7, 8, &stat));
    ck_assert_str_eq(stat.comm, "a) S 1\n(b");
    ck_assert_int_eq(stat.state, 'D');
    ck_assert_int_eq(stat.parent_pid, 42);
    ck_assert_uint_eq(stat.cpu_ticks, 42);
    ck_assert_int_eq(stat.cpu, 3);
    write_file("proc/7/task/8/stat", "8 (cut");
    ck_assert(!procfs_read_stat(&fixture, 7, 8, &stat));
}

TEST(a_thread_is_in_a_system_call_or_outside_one_or_running)
{
    struct task_syscall call;
    struct held_file held = {0};
    write_file("proc/7/task/7/syscall", "202 0x4040 0x80 0x2 0x0 0x0 0x0 0x7ffc 0x7f01\n");
    ck_assert(procfs_read_syscall(&fixture, &held, 7, 7, &call));
    ck_assert(call.number == 202 && call.arguments[0] == 0x4040 && call.pc == 0x7f01);
    write_file("proc/7/task/7/syscall", "-1 0x7ffc 0x7f02\n");
    ck_assert(procfs_read_syscall(&fixture, &held, 7, 7, &call));
    ck_assert(call.number == SYSCALL_NONE && call.sp == 0x7ffc && call.pc == 0x7f02);
    write_file("proc/7/task/7/syscall", "running\n");
    ck_assert(procfs_read_syscall(&fixture, &held, 7, 7, &call));
    ck_assert_int_eq(call.number, SYSCALL_RUNNING);
    held_file_close(&held);
}

TEST(only_so_many_files_are_held_and_the_rest_are_still_read)
{
    static struct held_file held[MOST_HELD_FILES + 10];
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    write_file("proc/7/task/7/syscall", "seven and more");
    for (int tight = 0; tight < 2; tight++) {
        limit.rlim_cur = tight ? 200 : limit.rlim_max;
        ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
        size_t open = 0;
        for (size_t i = 0; i < COUNT_OF(held); i++) {
            char text[6];
            ck_assert(held_file_read(&held[i], &fixture, 7, 7, "syscall", text, sizeof text));
            ck_assert_str_eq(text, "seven");
            open += held[i].is_open;
        }
        ck_assert_uint_eq(open, MIN(limit.rlim_cur / 8, MOST_HELD_FILES));
        for (size_t i = 0; i < COUNT_OF(held); i++)
            held_file_close(&held[i]);
    }
    ck_assert(!held_file_read(held, &fixture, 7, 23, "syscall", (char[8]){0}, 8));
    ck_assert_int_eq(errno, ENOENT);
}

static void describe(void *context, const struct record *record)
{
    const struct record_mmap *mmap = &record->mmap;
    buffer_format(context, "%d %x+%x %d %d %s|", record->tid, (unsigned)mmap->start,
                  (unsigned)mmap->length, mmap->executable, (int)mmap->inode, mmap->path);
}

TEST(mappings_are_read_through_a_living_thread)
{
    write_file("proc/7/maps", "");
    write_file("proc/7/task/7/maps", "");
    write_file("proc/7/task/9/maps", "1000-3000 r-xp 00002000 fe:01 12     /a b (deleted)\n"
                                     "3000-4000 rw-p 00000000 00:00 0 \n");
    AUTO_BUFFER struct buffer seen = {0};
    ck_assert(
        procfs_read_maps(&fixture, 7, &(struct record_sink){.take = describe, .context = &seen}));
    ck_assert_str_eq(buffer_text(&seen), "9 1000+2000 1 12 /a b (deleted)|9 3000+1000 0 0 //anon|");
}

TEST(a_socket_is_found_by_its_inode)
{
    write_file("proc/7/net/unix", "Num RefCount Protocol Flags Type St Inode Path\n"
                                  "00: 02 00 00 0001 03 51\n00: 02 00 00 0001 01 52 /run/a b\n");
    write_file("proc/7/net/tcp6", "  0: 00000000000000000000000001000000:1F90 "
                                  "00000000000000000000000001000000:0050 01 0:0 0:0 0 0 0 53 1\n");
    AUTO_BUFFER struct buffer text = {0};
    for (uint64_t inode = 51; inode <= 54; inode++)
        socket_describe(&fixture, 7, inode, &text);
    ck_assert_str_eq(buffer_text(&text), " unix unix /run/a b tcp [::1]:8080->[::1]:80");
}

TEST(a_servers_end_of_a_connection_is_told_from_a_clients)
{
    write_file("proc/7/net/unix", "00: 02 00 00 0001 03 51\n00: 02 00 00 0001 03 52 /run/a\n");
    write_file("proc/7/net/tcp", "0: 00000000:1F90 00000000:0000 0A 0:0 0:0 0 0 0 53 1\n"
                                 "1: 0100007F:1F90 0100007F:9C40 01 0:0 0:0 0 0 0 54 1\n"
                                 "2: 0100007F:9C40 0100007F:1F90 01 0:0 0:0 0 0 0 55 1\n");
    write_file("proc/7/net/udp", "0: 00000000:0035 00000000:0000 07 0:0 0:0 0 0 0 56 1\n"
                                 "1: 0100007F:1F90 0100007F:0035 01 0:0 0:0 0 0 0 57 1\n");
    AUTO_BUFFER struct buffer text = {0}, servers = {0};
    for (uint64_t inode = 51; inode <= 58; inode++)
        if (socket_describe(&fixture, 7, inode, &text))
            buffer_format(&servers, " %d", (int)inode);
    ck_assert_str_eq(buffer_text(&servers), " 52 53 54 56");
}
