// The addresses of another process's socket, from /proc.
#pragma once

#include "pmu/abi/kernel.h"

// Appends a text such as " tcp 10.0.0.1:80->10.0.0.2:4312" or " unix /run/x.sock", if the socket
// with that inode is found. It reads the network namespace's table, which can take milliseconds.
// True if it is a server's end: on a port that is listened on, with no other end, or with a path.
bool socket_describe(const struct kernel *kernel, int32_t tid, uint64_t inode, struct buffer *text);
// The inode of the other end of a unix socket in our own network namespace, or 0.
uint64_t socket_find_unix_peer(uint64_t inode);
