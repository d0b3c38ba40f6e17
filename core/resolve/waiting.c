#include "core/resolve/waiting.h"

#include "core/probe/wait_reason.h"
#include "core/resolve/code_roles.h"
#include "core/resolve/data.h"

// Each pointer is NULL where the stack has no such frame.
struct stack_roles {
    const struct code *innermost, *innermost_user;
    const struct code *own; // the innermost that is the program's
    bool own_is_outermost;
    bool has_runtime, has_program; // among its user frames, with or without names
    bool runtime_takes_lock;       // in a frame that `own` has called
    bool has_lock_manager;
    struct wait_cause call; // that its kernel frames are of
    enum wait_reason place; // the most telling of those frames
};

// A fault or the disk says more than the system call that ran into it.
static void read_kernel_frame(struct stack_roles *roles, const char *name)
{
    const enum wait_reason place = wait_reason_of_wchan(name);
    if (place == WAIT_PAGE_FAULT || (place == WAIT_DISK && roles->place != WAIT_PAGE_FAULT) ||
        roles->place == WAIT_UNKNOWN || roles->place == WAIT_OTHER)
        roles->place = place;
    if (roles->call.reason == WAIT_UNKNOWN)
        roles->call = wait_cause_of_entry_point(name);
}

static enum wait_reason reason_of_stack(const struct stack_roles *roles)
{
    const bool call_tells = roles->call.reason != WAIT_UNKNOWN && roles->call.reason != WAIT_OTHER;
    if (call_tells && roles->place != WAIT_DISK && roles->place != WAIT_PAGE_FAULT)
        return roles->call.reason;
    return roles->place;
}

static struct stack_roles read_stack(struct resolver *resolver, struct frame_map *map,
                                     uint32_t node)
{
    struct stack_roles roles = {0};
    const struct code *linked_in = NULL; // the runtime's by name, but in the program's file
    const struct node *nodes = map->interval->nodes.items;
    for (; node != NO_INDEX; node = nodes[node].key.parent) {
        const uint32_t symbol = resolve_frame(resolver, map, nodes[node].key.frame)->symbol;
        const struct code *code = resolver->symbols.items[symbol].code;
        if (code->flags & (FRAME_CUT | FRAME_OTHER)) {
            roles.own_is_outermost = false;
            break;
        }
        roles.innermost = roles.innermost ?: code;
        if (code->flags & FRAME_KERNEL && code->name)
            read_kernel_frame(&roles, code->name);
        if (code->flags & FRAME_KERNEL)
            continue;
        const bool is_runtime = code_is_runtime(code);
        roles.has_runtime |= is_runtime;
        roles.has_program |= !is_runtime;
        if (!code->name)
            continue;
        roles.innermost_user = roles.innermost_user ?: code;
        roles.runtime_takes_lock |= is_runtime && !roles.own && code_takes_lock(code);
        roles.has_lock_manager |= code_is_lock_manager(code);
        if (!is_runtime) {
            roles.own_is_outermost = !roles.own;
            roles.own = roles.own ?: code;
        } else if (!code_is_in_runtime_module(code) && strchr(code->name, '<')) {
            linked_in = code;
        }
    }
    // A thread's whole function can be inlined into the template that starts it.
    roles.own = roles.own ?: linked_in;
    roles.has_program |= linked_in != NULL;
    // A pool's idle thread is wholly in Python's own library.
    if (!roles.own && roles.innermost_user && code_is_script(roles.innermost_user))
        roles.own = roles.innermost_user;
    return roles;
}

// Names further out tell what the thread is for, or what it holds, and not what it waits for.
static bool waits_for_lock(const struct stack_roles *roles, enum wait_reason reason)
{
    const bool own_takes_lock =
        roles->own && !roles->own_is_outermost && code_takes_lock(roles->own);
    return roles->has_lock_manager ||
           (reason == WAIT_FUTEX && (roles->runtime_takes_lock || own_takes_lock));
}

static const char *text_of(struct resolver *resolver, const struct interval *interval,
                           uint32_t text)
{
    return text == NO_INDEX ? NULL : resolver_text(resolver, interval_text(interval, text));
}

static struct lock_holder resolve_holder(struct resolver *resolver, struct frame_map *map,
                                         const struct wait_key *key)
{
    const struct interval *interval = map->interval;
    const struct stack_roles roles = read_stack(resolver, map, key->holder_stack);
    struct lock_holder holder = {key->holder, key->holder_pid, text_of(resolver, interval, key->holder_comm),
                                 .code = roles.own ?: roles.innermost_user ?: roles.innermost};
    if (key->holder_wait != NO_INDEX) {
        const struct wait_key *wait = &interval->waits.items[key->holder_wait].key;
        holder.reason = wait->reason;
        holder.object = resolve_wait_object(resolver, interval, wait);
        holder.accepts = wait->flags & WAIT_ACCEPTS;
    }
    return holder;
}

struct waiting resolve_waiting(struct resolver *resolver, struct frame_map *map, uint32_t wait)
{
    if (wait == NO_INDEX)
        return *EMPTY_SAMPLE.waiting;
    const struct interval *interval = map->interval;
    const struct wait_key *key = &interval->waits.items[wait].key;
    const struct stack_roles roles = read_stack(resolver, map, key->stack);
    struct waiting waiting = {
        .reason = MIN(key->reason, WAIT_LAST_REASON),
        .sampled = key->sampled,
        .object = resolve_wait_object(resolver, interval, key),
        .flags = key->flags,
        .decade = key->decade,
        .caller = roles.own,
        .is_outermost = roles.own_is_outermost,
        .is_runtimes = roles.has_runtime && !roles.has_program,
        .waker = key->waker,
        .waker_comm = text_of(resolver, interval, key->waker_comm),
    };
    if (waiting.reason == WAIT_UNKNOWN) {
        waiting.reason = reason_of_stack(&roles);
        waiting.flags |= waiting.reason == roles.call.reason && waiting.reason != WAIT_FUTEX
                             ? roles.call.flags
                             : 0;
    }
    if (waiting.flags & WAIT_FOR_EVENT && waits_for_lock(&roles, waiting.reason))
        waiting.flags = (waiting.flags & ~(uint32_t)WAIT_FOR_EVENT) | WAIT_ON_LOCK;
    // Python's idle threads wait inside its own library. Elsewhere this is mostly a threading.Lock.
    if (waiting.reason == WAIT_FUTEX && roles.own && roles.own == roles.innermost_user &&
        code_is_script(roles.own) && !code_is_runtime(roles.own))
        waiting.flags &= ~(uint32_t)WAIT_FOR_EVENT;
    // A program's own futex is not glibc's lock, however like one its bytes are.
    if (key->flags & WAIT_HOLDER_READ && roles.innermost_user &&
        code_is_raw_syscall(roles.innermost_user))
        waiting.flags &= ~(uint32_t)WAIT_DEADLOCKED;
    else if (key->holder)
        waiting.holder = resolve_holder(resolver, map, key);
    return waiting;
}

struct waiting resolve_wait_cause(struct resolver *resolver, struct frame_map *map, uint32_t wait)
{
    if (wait == NO_INDEX || map->interval->waits.items[wait].key.reason == WAIT_UNKNOWN)
        return resolve_waiting(resolver, map, wait);
    const struct wait_key *key = &map->interval->waits.items[wait].key;
    return (struct waiting){.reason = MIN(key->reason, WAIT_LAST_REASON),
                            .object = resolve_wait_object(resolver, map->interval, key)};
}
