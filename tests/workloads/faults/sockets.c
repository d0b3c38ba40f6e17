// Clients and servers that wait on a socket.
#include "faults.h"

#include <netinet/in.h>
#include <poll.h>

static int listener;
static struct sockaddr_in address = {.sin_family = AF_INET};

static void listen_on_loopback(void)
{
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        abort();
}

// It answers one client, and pauses once in a while if it is not healthy.
static void *responder(void *unused)
{
    name_thread("responder");
    const int fd = accept(listener, NULL, NULL);
    char byte;
    for (int i = 1; read(fd, &byte, 1) == 1; i++)
        if (usleep(!healthy && i % 500 == 0 ? 250000 : 500) != 0 || write(fd, &byte, 1) != 1)
            break;
    return unused;
}

// A healthy server's client has nothing to ask once in a while.
static void *client(void *unused)
{
    name_thread("client");
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    char byte = 0;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        abort();
    for (int i = 1; write(fd, &byte, 1) == 1 && read(fd, &byte, 1) == 1; i++)
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, healthy && i % 500 == 0 ? 250 : 1);
    return unused;
}

void slow_answer(void)
{
    listen_on_loopback();
    start_thread(responder, NULL);
    start_thread(client, NULL);
}

static void *acceptor(void *unused)
{
    name_thread("acceptor");
    pthread_mutex_lock(&ledger_lock);
    accept(listener, NULL, NULL);
    return unused;
}

// An idle pool, whose threads take turns to wait for a connection.
void acceptors(void)
{
    listen_on_loopback();
    for (int i = 0; i < 4; i++)
        start_thread(acceptor, NULL);
}

// The same on a unix socket, to which the kernel gives a name.
void unix_acceptors(void)
{
    const struct sockaddr unnamed = {.sa_family = AF_UNIX};
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (bind(listener, &unnamed, sizeof unnamed.sa_family) != 0 || listen(listener, 1) != 0)
        abort();
    for (int i = 0; i < 4; i++)
        start_thread(acceptor, NULL);
}

static void *accept_once(void *unused)
{
    name_thread("acceptor");
    pthread_mutex_lock(&ledger_lock);
    close(accept(listener, NULL, NULL));
    pthread_mutex_unlock(&ledger_lock);
    return unused;
}

// The same with a new thread for each connection.
void brief_acceptors(void)
{
    listen_on_loopback();
    start_dispatchers(4, accept_once);
    announce_ready();
    for (;; usleep(5000)) {
        const int fd = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
            abort();
        close(fd);
    }
}
