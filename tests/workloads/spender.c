// spender MODE: uses known amounts of memory, disk and CPU time, or rewrites its command line.
#include "workload.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { MIB = 1 << 20 };

static void write_and_read_back(int mebibytes)
{
    static char block[MIB];
    const int fd = open("spent", O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < mebibytes; i++)
        if (write(fd, block, MIB) != MIB)
            abort();
    fsync(fd);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    const volatile char *mapped = mmap(NULL, mebibytes * MIB, PROT_READ, MAP_SHARED, fd, 0);
    for (int at = 0; at < mebibytes * MIB; at += 4096)
        (void)mapped[at];
    close(fd);
}

// A child that lives through several readings, and many that no reading sees.
static void spend_in_children(void)
{
    for (int i = 0; i < 11; i++) {
        if (fork() == 0) {
            write_and_read_back(i ? 1 : 4);
            burn(i ? 0.02 : 0.3);
            usleep(i ? 0 : 400000);
            _exit(0);
        }
        wait(NULL);
    }
    struct rusage own, children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
#define BOTH(member) (own.member + children.member)
    fprintf(stderr, "faults=%ld read=%ld written=%ld cpu=%f\n", BOTH(ru_majflt),
            BOTH(ru_inblock) * 512, BOTH(ru_oublock) * 512,
            BOTH(ru_utime.tv_sec) + BOTH(ru_stime.tv_sec) +
                (BOTH(ru_utime.tv_usec) + BOTH(ru_stime.tv_usec)) / 1e6);
}

static void wait_for_signal(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    announce_ready();
    sigwait(&wanted, &(int){0});
}

// Takes each of its later arguments as its title, going on at each SIGUSR1.
static void take_titles(int argc, char **argv)
{
    const int is_stuck = strcmp(argv[1], "stuck") == 0;
    const size_t room = argv[argc - 1] + strlen(argv[argc - 1]) - argv[0];
    for (int i = 2; i < argc; i++)
        argv[i] = strdup(argv[i]);
    for (int i = 2; i < argc; i++) {
        strncpy(argv[0], argv[i], room);
        // The parent sleeps uninterruptibly for as long as the child lives.
        if (is_stuck && syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0) == 0)
            prctl(PR_SET_PDEATHSIG, SIGKILL);
        wait_for_signal();
    }
}

int main(int argc, char **argv)
{
    alarm(60);
    if (strcmp(argv[1], "children") == 0) {
        spend_in_children();
    } else if (strcmp(argv[1], "burn") == 0) {
        burn(0.2);
    } else if (strcmp(argv[1], "naps") == 0) {
        for (int i = 0; i < 500; i++)
            usleep(1200);
        fprintf(stderr, "cpu=%f\n", seconds_on(CLOCK_THREAD_CPUTIME_ID));
    } else if (strcmp(argv[1], "titles") == 0 || strcmp(argv[1], "stuck") == 0) {
        take_titles(argc, argv);
    } else {
        wait_for_signal();
        char *memory =
            mmap(NULL, 64 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memset(memory, 1, 64 * MIB);
        puts("filled");
        wait_for_signal();
    }
    return 0;
}
