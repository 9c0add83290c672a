#include "debug/tasks.h"

#include "runtime/waiting.h"

#include <string.h>

static bool visit_waits(const coax__link *waits, struct coax__visitor *visitor) {
    for (const coax__link *link = waits->next; link != waits; link = link->next) {
        const coax__strand *task = COAX__CONTAINER(link, coax__strand, in_scope);
        bool is_stand_in = !task->scope;
        if (!is_stand_in && !visitor->task(visitor, task, COAX__WAITING)) return false;
    }
    return true;
}

static bool visit_queue(const coax__link *link, struct coax__visitor *visitor) {
    for (; link; link = link->next)
        if (!visitor->task(visitor, (const coax__strand *)link, COAX__READY)) return false;
    return true;
}

static bool visit_scope(const coax_scope *scope, struct coax__visitor *visitor) {
    if (visitor->scope && !visitor->scope(visitor, scope)) return false;
    if (!visitor->task) return true;
    if (scope->joiner && !visitor->task(visitor, scope->joiner, COAX__JOINING)) return false;
    return visit_waits(&scope->waits, visitor);
}

static const coax_scope *scope_at(const coax__link *in_parent) {
    return COAX__CONTAINER(in_parent, coax_scope, in_parent);
}

/* Goes by the tree's own links, since scopes nest as deeply as awaits do. */
static const coax_scope *next_scope(const coax_scope *scope) {
    if (coax__has_entries(&scope->inner_scopes)) return scope_at(scope->inner_scopes.next);
    for (; scope->parent; scope = scope->parent)
        if (scope->in_parent.next != &scope->parent->inner_scopes)
            return scope_at(scope->in_parent.next);
    return NULL;
}

bool coax__visit_tasks(const struct coax__loop *loop, struct coax__visitor *visitor) {
    for (const coax__link *link = loop->roots.next; link != &loop->roots; link = link->next) {
        const coax_scope *root = scope_at(link);
        for (const coax_scope *scope = root; scope; scope = next_scope(scope))
            if (!visit_scope(scope, visitor)) return false;
        if (visitor->task && root->queue != &loop->ready &&
            !visit_queue(root->queue->head, visitor))
            return false;
    }
    return !visitor->task ||
           (visit_queue(loop->ready.head, visitor) && visit_waits(&loop->unheeding, visitor));
}

/* A wait is known by the function that made it, so waiting itself records nothing. A wait of coax's
 * that is not listed here is taken to have hope, which errs on the side of no alarm. */
static const struct {
    const char *function;
    struct coax__wait wait;
} known_waits[] = {
    {"coax__await_input", {"input on descriptor", COAX__HOPE_OUTSIDE, COAX__ON_DESCRIPTOR}},
    {"coax_watch_wait", {"events on descriptor", COAX__HOPE_OUTSIDE, COAX__ON_DESCRIPTOR}},
    {"next_descriptor", {"a connection on descriptor", COAX__HOPE_OUTSIDE, COAX__ON_DESCRIPTOR}},
    {"coax__drain", {"output to leave", COAX__HOPE_OUTSIDE, COAX__NO_DETAIL}},
    {"coax__take_turn", {"its turn to write", COAX__HOPE_IN_TASKS, COAX__NO_DETAIL}},
    {"coax__sleep_until_later", {"a timer", COAX__HOPE_IN_THREADS, COAX__UNTIL_DUE}},
    {"coax_mutex_lock", {"a lock, the mutex at", COAX__HOPE_IN_TASKS, COAX__AT_ADDRESS}},
    {"coax_semaphore_acquire", {"the semaphore at", COAX__HOPE_IN_TASKS, COAX__AT_ADDRESS}},
    {"coax_condition_wait", {"the condition at", COAX__HOPE_IN_TASKS, COAX__AT_ADDRESS}},
    {"coax_event_wait", {"the event at", COAX__HOPE_IN_TASKS, COAX__AT_ADDRESS}},
    {"coax__put", {"room in a channel", COAX__HOPE_IN_TASKS, COAX__NO_DETAIL}},
    {"coax__channel_send", {"room in a channel", COAX__HOPE_IN_TASKS, COAX__NO_DETAIL}},
    {"coax__get", {"an item from a channel", COAX__HOPE_IN_TASKS, COAX__NO_DETAIL}},
    {"coax__channel_receive", {"an item from a channel", COAX__HOPE_IN_TASKS, COAX__NO_DETAIL}},
    {"coax__wait_for_cases", {"a channel", COAX__HOPE_IN_TASKS, COAX__NO_DETAIL}},
    {"coax__wait_across_threads", {"a shared channel", COAX__HOPE_IN_THREADS, COAX__NO_DETAIL}},
    {"coax__take_posts", {"a post", COAX__HOPE_IN_THREADS, COAX__NO_DETAIL}},
    {"coax_run_on", {"a task on another loop", COAX__HOPE_IN_THREADS, COAX__NO_DETAIL}},
    {"coax_loops_stop", {"other loops to stop", COAX__HOPE_IN_THREADS, COAX__NO_DETAIL}},
    {"coax__await_idle", {"posts to end", COAX__HOPE_IN_TASKS, COAX__NO_DETAIL}},
    {"coax__await_pipe", {"a stream in memory", COAX__HOPE_IN_TASKS, COAX__NO_DETAIL}},
};

const struct coax__wait *coax__wait_of(const coax__strand *task) {
    static const struct coax__wait offload = {"its co_offload block", COAX__HOPE_OUTSIDE, 0};
    static const struct coax__wait waker = {"a waker", COAX__HOPE_OUTSIDE, 0};
    static const struct coax__wait io = {"I/O", COAX__HOPE_OUTSIDE, 0};
    static const struct coax__wait list = {"the wait list at", COAX__HOPE_IN_TASKS,
                                           COAX__AT_ADDRESS};
    if (coax__offload_site(task)) return &offload;
    const coax__site *site = coax__site_of(task->frame);
    const char *name = site->function->name;
    bool is_ours = coax__is_in_library(site, "") || strncmp(name, "coax_", strlen("coax_")) == 0;
    for (size_t i = 0; is_ours && i < sizeof known_waits / sizeof *known_waits; i++)
        if (strcmp(name, known_waits[i].function) == 0) return &known_waits[i].wait;
    if (!task->node.link.prev) return &waker;
    /* Started on its own, as in co_spawn coax_wait(...), a wait leaves no frame to go by. */
    return is_ours || coax__is_ending(site) ? &io : &list;
}

struct search {
    struct coax__visitor visitor;
    size_t tasks_left;
    enum coax__hope hope;
};

static bool weigh(struct coax__visitor *visitor, const coax__strand *task, enum coax__state state) {
    /* A server comes here before each sleep, and mostly finds what it found before. */
    static _Thread_local const coax__site *hopeful_site;
    struct search *search = (struct search *)visitor;
    if (state == COAX__JOINING) return --search->tasks_left;
    enum coax__hope hope = COAX__HOPE_OUTSIDE;
    if (state == COAX__WAITING && coax__site_of(task->frame) != hopeful_site) {
        const struct coax__wait *wait = coax__wait_of(task);
        hope = wait->hope;
        if (wait->detail == COAX__ON_DESCRIPTOR) hopeful_site = coax__site_of(task->frame);
    }
    if (hope > search->hope) search->hope = hope;
    return hope != COAX__HOPE_OUTSIDE && --search->tasks_left;
}

enum coax__hope coax__greatest_hope(const struct coax__loop *loop, size_t tasks_max) {
    if (loop->offloads) return COAX__HOPE_OUTSIDE;
    struct search search = {{.task = weigh}, tasks_max, COAX__HOPE_IN_TASKS};
    coax__visit_tasks(loop, &search.visitor);
    return search.hope;
}
