#include "runtime/waiting.h"

#include <coax/await.h>
#include <coax/task.h>

#include <stdbool.h>

co_async int coax_wait(coax_waitlist *list, void *data) {
    if (coax__cx->scope->status) return co_await coax_checkpoint();
    if (!list->tasks.next) coax__list_init(&list->tasks);
    coax__strand *strand = coax__begin_wait(coax__cx);
    strand->node.u.data = data;
    coax__list_append(&list->tasks, &strand->node.link);
    return 0;
}

bool coax_wake_one(coax_waitlist *list, int result) {
    if (!coax_has_waiters(list)) return false;
    coax__end_wait((coax__strand *)list->tasks.next, result);
    coax__nudge_host(coax__thread_loop);
    return true;
}

void coax_wake_all(coax_waitlist *list, int result) {
    if (!coax_has_waiters(list)) return;
    for (coax__link *link = list->tasks.next, *next; link != &list->tasks; link = next) {
        next = link->next;
        coax__list_remove(&((coax__strand *)link)->in_scope);
        coax__make_ready((coax__strand *)link, coax__int_word(result));
    }
    coax__list_init(&list->tasks);
    coax__nudge_host(coax__thread_loop);
}
