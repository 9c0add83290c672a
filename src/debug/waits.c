/* What a task waits for, and whether anything outside the program's tasks can end that. */
#define _GNU_SOURCE
#include "debug/waits.h"

#include "runtime/waiting.h"

#include <coax/await.h>
#include <coax/channel.h>

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* A wait is known by its innermost frame, so waiting itself records nothing. One in coax that is
 * not listed here is taken to have hope, which errs on the side of no alarm. */
static const struct {
    const char *function, *file; /* one of the two */
    struct coax__wait wait;
} known_waits[] = {
#define OUTSIDE(what, detail)                                                                      \
    { what, COAX__OUTSIDE, detail }
#define ON_TASKS(what, detail)                                                                     \
    { what, COAX__OWN_TASKS, detail }
    {NULL, "io/stream/input.c", OUTSIDE("input on descriptor", COAX__ON_DESCRIPTOR)},
    {NULL, "io/stream/views.c", OUTSIDE("input on descriptor", COAX__ON_DESCRIPTOR)},
    {"coax__poll_watch", NULL, OUTSIDE("events on descriptor", COAX__ON_DESCRIPTOR)},
    {NULL, "io/net/accept.c", OUTSIDE("a connection on descriptor", COAX__ON_DESCRIPTOR)},
    {"coax__drain", NULL, OUTSIDE("output to leave", COAX__NO_DETAIL)},
    {"coax__take_turn", NULL, ON_TASKS("its turn to write", COAX__NO_DETAIL)},
    {"coax_condition_wait", NULL, ON_TASKS("the condition at", COAX__AT_ADDRESS)},
    {"coax__wait_for_cases", NULL, ON_TASKS("a channel", COAX__NO_DETAIL)},
    {"coax__wait_across_threads", NULL, {"a shared channel", COAX__ANY_THREAD, COAX__NO_DETAIL}},
    {"coax__take_posts", NULL, ON_TASKS("a post", COAX__NO_DETAIL)},
    {"coax_run_on", NULL, {"a task on another loop", COAX__WORK_SENT_OUT, COAX__NO_DETAIL}},
    {"coax_loops_close", NULL, {"other loops to stop", COAX__WORK_SENT_OUT, COAX__NO_DETAIL}},
    {"coax__await_idle", NULL, ON_TASKS("posts to end", COAX__NO_DETAIL)},
    {NULL, "debug/testing/memory_pair.c", ON_TASKS("a stream in memory", COAX__NO_DETAIL)},
};

const struct coax__wait coax__wait_in_list = ON_TASKS("the wait list at", COAX__AT_ADDRESS);

static const struct coax__wait *wait_by_mark(const void *mark) {
    static const struct coax__wait event = ON_TASKS("the event at", COAX__AT_ADDRESS);
    static const struct coax__wait mutex = ON_TASKS("a lock, the mutex at", COAX__AT_ADDRESS);
    static const struct coax__wait semaphore = ON_TASKS("the semaphore at", COAX__AT_ADDRESS);
    if (mark == COAX__FOR_EVENT) return &event;
    if (mark == COAX__FOR_MUTEX) return &mutex;
    return mark == COAX__FOR_SEMAPHORE ? &semaphore : NULL;
}

/* Between these and their callers there is nothing but a channel, a lock or a sleep. */
static bool is_plain_waiter(const coax__site *site) {
    return coax__is_ending(site) || !coax__is_in_library(site, "") ||
           coax__is_in_library(site, "sync/") || coax__is_in_library(site, "runtime/") ||
           coax__is_in_library(site, "thread/") || coax__is_in_library(site, "debug/");
}

const struct coax__wait *coax__wait_of(const coax__strand *task) {
    static const struct coax__wait offload = OUTSIDE("its co_offload block", COAX__NO_DETAIL);
    static const struct coax__wait waker = OUTSIDE("a waker", COAX__NO_DETAIL);
    static const struct coax__wait io = OUTSIDE("I/O", COAX__NO_DETAIL);
    if (coax__offload_site(task)) return &offload;
    const struct coax__wait *marked = wait_by_mark(task->node.u.data);
    if (marked) return marked;
    const coax__site *site = coax__site_of(task->frame);
    bool may_be_known = !coax__is_ending(site) && coax__is_in_library(site, "");
    for (size_t i = 0; may_be_known && i < sizeof known_waits / sizeof *known_waits; i++)
        if (known_waits[i].file ? coax__is_in_library(site, known_waits[i].file)
                                : strcmp(site->function->name, known_waits[i].function) == 0)
            return &known_waits[i].wait;
    if (!task->node.link.prev) return &waker;
    return is_plain_waiter(site) ? &coax__wait_in_list : &io;
}

/* A channel's waits are the hottest, and record nothing. So the memory round the list is looked at,
 * by way of the kernel since it may be anybody's. */
static bool is_channel(const struct coax__loop *loop, intptr_t address) {
    coax__channel copy;
    struct iovec to = {&copy, sizeof copy};
    struct iovec from = {(void *)address, sizeof copy};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == sizeof copy &&
           copy.owner == &loop->cx && !copy.shared && copy.count <= copy.capacity &&
           copy.senders.cases.next && copy.receivers.cases.next && copy.close_cases.next &&
           copy.boxes.next;
}

const struct coax__wait *coax__wait_in_channel(const struct coax__loop *loop, intptr_t *list) {
    static const struct {
        intptr_t offset;
        struct coax__wait wait;
    } lines[] = {
        {offsetof(coax__channel, senders), ON_TASKS("room in the channel at", COAX__AT_ADDRESS)},
        {offsetof(coax__channel, receivers),
         ON_TASKS("an item from the channel at", COAX__AT_ADDRESS)},
    };
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        if (!is_channel(loop, *list - lines[i].offset)) continue;
        *list -= lines[i].offset;
        return &lines[i].wait;
    }
    return NULL;
}

struct search {
    struct coax__visitor visitor;
    size_t tasks_left;
    unsigned found, sought; /* sources; it ends at the first that is sought */
};

static bool weigh(struct coax__visitor *visitor, const coax__strand *task, enum coax__state state) {
    /* A server comes here before each sleep, and mostly finds what it found before. */
    static _Thread_local const coax__site *hopeful_site;
    struct search *search = (struct search *)visitor;
    if (state == COAX__JOINING) return --search->tasks_left;
    enum coax__source source = COAX__OUTSIDE;
    if (state == COAX__WAITING && coax__site_of(task->frame) != hopeful_site) {
        const struct coax__wait *wait = coax__wait_of(task);
        source = wait->source;
        if (wait->detail == COAX__ON_DESCRIPTOR) hopeful_site = coax__site_of(task->frame);
    }
    search->found |= source;
    return !(source & search->sought) && --search->tasks_left;
}

static unsigned find_sources(const struct coax__loop *loop, size_t tasks_max, unsigned sought) {
    struct search search = {{.task = weigh}, tasks_max, 0, sought};
    coax__visit_tasks(loop, &search.visitor);
    return search.found;
}

bool coax__has_outside_hope(const struct coax__loop *loop, size_t tasks_max) {
    return loop->offloads || find_sources(loop, tasks_max, COAX__OUTSIDE) & COAX__OUTSIDE;
}

unsigned coax__sources_of_waits(const struct coax__loop *loop, size_t tasks_max) {
    return find_sources(loop, tasks_max, 0);
}
