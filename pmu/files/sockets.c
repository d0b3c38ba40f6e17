#include "pmu/files/sockets.h"

#include "pmu/proc/namespaces.h"

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIELD_LIMIT = 10, LINE_LIMIT = 4000 };

static const struct socket_table {
    const char *file, *protocol;
    int family;
    size_t inode_field;
} tables[] = {
    {"unix", "unix", AF_UNIX, 6}, {"tcp", "tcp", AF_INET, 9},   {"tcp6", "tcp", AF_INET6, 9},
    {"udp", "udp", AF_INET, 9},   {"udp6", "udp", AF_INET6, 9},
};

// "0100007F:1F90" is words in the host's byte order, and a port. Port 0 is no endpoint.
static void add_endpoint(struct buffer *text, const char *before, const char *field, int family)
{
    const size_t word_count = family == AF_INET ? 1 : 4, digits = word_count * 8;
    if (strlen(field) <= digits)
        return;
    uint32_t words[4];
    for (size_t i = 0; i < word_count; i++) {
        char hex[9] = {0};
        words[i] = (uint32_t)strtoul(memcpy(hex, field + i * 8, 8), NULL, 16);
    }
    char address[INET6_ADDRSTRLEN];
    const unsigned long port = strtoul(field + digits + 1, NULL, 16);
    if (port && inet_ntop(family, words, address, sizeof address))
        buffer_format(text, family == AF_INET ? "%s%s:%lu" : "%s[%s]:%lu", before, address, port);
}

static const char *port_of(const char *endpoint)
{
    return strchr(endpoint, ':') ?: ":";
}

struct socket_search {
    uint64_t inode;
    struct buffer *text;
    bool is_servers;
    struct buffer listening; // the ports so far, as ":1F90". A table lists them first
};

static bool describe_line(const struct socket_table *table, char *line,
                          struct socket_search *search)
{
    const char *fields[FIELD_LIMIT] = {"", "", "", ""};
    char *rest = line;
    for (size_t i = 0; i <= table->inode_field; i++)
        if (!(fields[i] = strtok_r(i ? NULL : line, " \n", &rest)))
            return false;
    if (table->family != AF_UNIX && strtoul(fields[3], NULL, 16) == TCP_LISTEN)
        buffer_add_string(&search->listening, port_of(fields[1]));
    if (strtoull(fields[table->inode_field], NULL, 10) != search->inode)
        return false;
    buffer_format(search->text, " %s", table->protocol);
    if (table->family != AF_UNIX) {
        add_endpoint(search->text, " ", fields[1], table->family);
        add_endpoint(search->text, "->", fields[2], table->family);
        search->is_servers = strstr(buffer_text(&search->listening), port_of(fields[1])) ||
                             strcmp(port_of(fields[2]), ":0000") == 0;
    } else if (*rest) {
        buffer_format(search->text, " %.*s", (int)strcspn(rest, "\n"), rest);
        search->is_servers = true;
    }
    return true;
}

// `task` is a folder of /proc, whose network namespace is searched.
static bool search_tables(const struct kernel *kernel, const char *task,
                          struct socket_search *search)
{
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(tables) && !found; i++) {
        AUTO_FREE char *path =
            alloc_format("%s/%s/net/%s", kernel->proc_root, task, tables[i].file);
        FILE *file = fopen(path, "re");
        if (!file)
            continue;
        char line[512];
        for (int lines = 0; lines < LINE_LIMIT && !found && fgets(line, sizeof line, file); lines++)
            found = describe_line(&tables[i], line, search);
        fclose(file);
        buffer_free(&search->listening);
    }
    return found;
}

// A socket stays in the network namespace that it was made in. One that a container was handed, as
// by socket activation, is likely to be in ours.
bool socket_describe(const struct kernel *kernel, int32_t tid, uint64_t inode, struct buffer *text)
{
    AUTO_FREE char *task = alloc_format("%d", tid);
    struct socket_search search = {.inode = inode, .text = text};
    if (!search_tables(kernel, task, &search) && namespace_differs(kernel, tid, "net"))
        search_tables(kernel, "self", &search);
    return search.is_servers;
}

// No file in /proc has this. The kernel answers before send returns.
uint64_t socket_find_unix_peer(uint64_t inode)
{
    const struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {
        {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0},
        {.sdiag_family = AF_UNIX,
         .udiag_ino = (uint32_t)inode,
         .udiag_show = UDIAG_SHOW_PEER,
         .udiag_cookie = {UINT32_MAX, UINT32_MAX}},
    };
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg body;
        struct nlattr first;
        uint32_t peer;
    } reply;
    AUTO_CLOSE const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    const bool answered = fd >= 0 && send(fd, &request, sizeof request, 0) == sizeof request &&
                          recv(fd, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply;
    return answered && reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                   reply.first.nla_type == UNIX_DIAG_PEER
               ? reply.peer
               : 0;
}
