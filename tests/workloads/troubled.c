// troubled FAULT [healthy]: plants one fault, or does the same work without it. It ends after a
// minute.
#include "faults/faults.h"

#include <signal.h>
#include <string.h>

bool healthy;

void rest_if_healthy(void)
{
    if (healthy)
        usleep(20000);
}

void start_process(void *(*body)(void *), void *argument)
{
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    body(argument);
    _exit(0);
}

static void *(*each_request)(void *);

static void *dispatcher(void *unused)
{
    for (;;)
        pthread_join(start_thread(each_request, NULL), NULL);
    return unused;
}

void start_dispatchers(int count, void *(*request)(void *))
{
    each_request = request;
    for (int i = 0; i < count; i++)
        start_thread(dispatcher, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*plant)(void);
    } faults[] = {{"deadlock", deadlock},
                  {"lock", lock},
                  {"flock", file_lock},
                  {"crowd", crowd},
                  {"hot", hot},
                  {"stall", stall},
                  {"loop", event_loop},
                  {"starved", starved},
                  {"leak", leak},
                  {"fsync", sync_each},
                  {"pool", pool},
                  {"aio", read_asynchronously},
                  {"locks", many_locks},
                  {"shared", shared_lock},
                  {"churn", churn},
                  {"polled", starved_in_poll},
                  {"pipe", full_pipe},
                  {"answer", slow_answer},
                  {"acceptors", acceptors},
                  {"connections", brief_acceptors},
                  {"unix", unix_acceptors},
                  {"inherited", starved_beside_heir},

                  {"decoy", leak_beside_churn},
                  {"timer", crowd_with_timer},
                  {"requests", lock_for_each_request},
                  {"brief", brief_waits},
                  {"select", stall_in_select},
                  {"neighbour", starved_by_thread}};
    healthy = argc > 2;
    alarm(60);
    for (size_t i = 0; argc > 1 && i < sizeof faults / sizeof *faults; i++) {
        if (strcmp(argv[1], faults[i].name) != 0)
            continue;
        faults[i].plant();
        announce_ready();
        pause();
    }
    return 2;
}
