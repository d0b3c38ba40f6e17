// Two threads on one CPU pass a byte to and fro, as a server and its client do. A third waits for a
// lock. Usage: switcher [MODE], where a mode adds:
//   work     some computing for each byte: in `major` for 37 of every 50 ms, and else in `minor`
//   beside   a little computing for each byte in `slight`, and a thread on that CPU that computes
//            in `alone`. It ends after 6 s, and writes the ratio of their steps to the file `ratio`
//   churn    a thread every 10 ms, which computes for 3 ms in `brief`
//   forks    the same with processes
//   faults   a page fault for each byte
//   paced    a sleep of 1 ms for each byte, which makes under 3,000 switches a second
//   stalls   a sleep of 200 ms in each second, from 0.7 s on
//   hangs    one sleep of 2 s, at 0.7 s
// SIGUSR1 turns it from switching to computing in `alone`, and back.
#include "tests/workloads/workload.h"

#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { SLIGHT_STEPS = 4000, ALONE_STEPS = 1000000 };

static int ping[2], pong[2];
static _Atomic long slight_calls;
static volatile sig_atomic_t is_computing;
static pthread_mutex_t never_free = PTHREAD_MUTEX_INITIALIZER;

#define SPINNER(name, steps)                                  \
    static KNOWN __attribute__((aligned(64))) void name(void) \
    {                                                         \
        for (int i = 0; i < (steps); i++)                     \
            __asm__ volatile("# apart: " #name);              \
    }
SPINNER(major, 10000)
SPINNER(minor, 10000)
SPINNER(slight, SLIGHT_STEPS)
SPINNER(alone, ALONE_STEPS)

static void *compute_beside(void *unused)
{
    name_thread("beside");
    long calls = 0;
    for (const double end = seconds_on(CLOCK_MONOTONIC) + 6; seconds_on(CLOCK_MONOTONIC) < end;
         calls++)
        alone();
    FILE *file = fopen("ratio", "w");
    if (!file)
        abort();
    fprintf(file, "%g\n", (double)slight_calls * SLIGHT_STEPS / ((double)calls * ALONE_STEPS));
    _exit(fclose(file) != 0);
    return unused;
}

static KNOWN void *brief(void *unused)
{
    name_thread("brief");
    burn(0.003);
    return unused;
}

static void *keep_starting(void *processes)
{
    name_thread("starter");
    for (;; usleep(7000)) {
        if (!processes) {
            pthread_join(start_thread(brief, NULL), NULL);
        } else if (fork() == 0) {
            brief(NULL);
            _exit(0);
        } else {
            wait(NULL);
        }
    }
    return NULL;
}

static KNOWN void *wait_for_lock(void *unused)
{
    name_thread("locker");
    pthread_mutex_lock(&never_free);
    return unused;
}

static KNOWN void pass_byte(int to, int from)
{
    char byte = 0;
    if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
        abort();
}

static KNOWN void *keep_answering(void *unused)
{
    name_thread("pong");
    for (;;)
        pass_byte(pong[1], ping[0]);
    return unused;
}

static void turn(int signal_number)
{
    (void)signal_number;
    is_computing = !is_computing;
}

static void stay_on_this_cpu(void)
{
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((size_t)sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    const bool works = !strcmp(mode, "work"), faults = !strcmp(mode, "faults"),
               hangs = !strcmp(mode, "hangs"), stalls = hangs || !strcmp(mode, "stalls"),
               forks = !strcmp(mode, "forks"), is_paced = !strcmp(mode, "paced"),
               is_beside = !strcmp(mode, "beside");
    const size_t size = (size_t)getpagesize();
    char *page = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED || pipe(ping) != 0 || pipe(pong) != 0)
        abort();
    signal(SIGUSR1, turn);
    pthread_mutex_lock(&never_free);
    start_thread(wait_for_lock, NULL);
    if (forks || !strcmp(mode, "churn"))
        start_thread(keep_starting, forks ? page : NULL);
    stay_on_this_cpu();
    start_thread(keep_answering, NULL);
    if (is_beside)
        start_thread(compute_beside, NULL);
    name_thread("ping");
    announce_ready();
    for (long next_stall = (long)(seconds_on(CLOCK_MONOTONIC) * 1000) + 700;;) {
        while (is_computing)
            alone();
        pass_byte(ping[1], pong[0]);
        const long ms = works || stalls ? (long)(seconds_on(CLOCK_MONOTONIC) * 1000) : 0;
        if (is_paced)
            usleep(1000);
        if (is_beside) {
            slight();
            slight_calls++;
        }
        if (works)
            (ms % 50 < 37 ? major : minor)();
        if (faults && madvise(page, size, MADV_DONTNEED) == 0)
            *(volatile char *)page = 1;
        if (stalls && ms >= next_stall) {
            next_stall += hangs ? 1000000 : 1000;
            usleep(hangs ? 2000000 : 200000);
        }
    }
}
