#include "debug/tasks.h"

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
        const coax_scope *scope = root;
        do {
            if (!visit_scope(scope, visitor)) return false;
        } while ((scope = next_scope(scope)));
        if (visitor->task && root->queue != &loop->ready &&
            !visit_queue(root->queue->head, visitor))
            return false;
    }
    return !visitor->task ||
           (visit_queue(loop->ready.head, visitor) && visit_waits(&loop->unheeding, visitor));
}
