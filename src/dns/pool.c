/* Lookups with getaddrinfo, on the blocking pool. That call cannot be interrupted, so a cancelled
 * task leaves its job behind, and whichever of the two lets go last frees it. */
#define _GNU_SOURCE
#include "dns/lookup.h"
#include "thread/blocking.h"

#include <stdio.h>
#include <stdlib.h>

/* With the name servers down, jobs that were left behind must not take every thread of the pool. */
enum { LEFT_BEHIND_MAX = 256 };
static _Atomic int left_behind;

struct job {
    struct coax__blocking_job on_pool;
    _Atomic int holders;
    bool was_left_behind;
    coax_waker waker;
    char name[COAX__NAME_SIZE];
    struct coax__addresses found;
};

static void let_go(struct job *job) {
    if (--job->holders) return;
    left_behind -= job->was_left_behind;
    free(job);
}

static int error_of(int status) {
    switch (status) {
    case EAI_NONAME:
    case EAI_NODATA: return -COAX_EDNS_NOT_FOUND;
    case EAI_MEMORY: return -ENOMEM;
    case EAI_SYSTEM: return errno ? -errno : -COAX_EDNS_FAILED;
    default: return -COAX_EDNS_FAILED;
    }
}

static int ask_system(struct job *job) {
    struct addrinfo *answer;
    int status =
        getaddrinfo(job->name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &answer);
    if (status) return error_of(status);
    for (const struct addrinfo *node = answer; node; node = node->ai_next)
        coax__add_address(&job->found, node->ai_addr);
    freeaddrinfo(answer);
    return job->found.count ? 0 : -COAX_EDNS_NOT_FOUND;
}

static void run(struct coax__blocking_job *on_pool) {
    struct job *job = (struct job *)on_pool;
    coax_wake(job->waker, ask_system(job));
    let_go(job);
}

static int start(void *data, coax_waker waker) {
    struct job *job = data;
    job->waker = waker;
    job->holders++;
    coax__run_blocking(&job->on_pool);
    return COAX_PENDING;
}

static void leave_behind(void *data, coax_waker waker, int error) {
    struct job *job = data;
    job->was_left_behind = true;
    left_behind++;
    coax_wake(waker, error);
}

co_async int coax__look_up(struct coax__addresses *out, const char *name) {
    if (left_behind >= LEFT_BEHIND_MAX) return -COAX_EDNS_FAILED;
    struct job *job = malloc(sizeof *job);
    if (!job) return -ENOMEM;
    *job = (struct job){.on_pool.run = run, .holders = 1};
    co_defer let_go(job);
    (void)snprintf(job->name, sizeof job->name, "%s", name);
    co_try co_await coax_await(start, leave_behind, job);
    *out = job->found;
    return 0;
}
