/* A stolen child runs in a root scope of its own on its host. No scope is ever shared: the two
 * loops only send each other messages, which carry the order for the migrant's fields and the
 * child's result.
 *
 *     host: arrived ------------------------------------ ended
 *     home:         tethers it; cancelled, if its scope is     counts it out; fails fast */
#include "thread/migrant.h"

#include "runtime/scope.h"
#include "runtime/spawn.h"

struct guest {
    coax_scope scope;
    struct coax__migrant *migrant;
};

static size_t size_with(const coax__child *child) {
    return offsetof(struct coax__migrant, child) + child->site->site.frame_size;
}

void coax__release_migrant(struct coax__migrant *migrant, int references) {
    /* Whoever frees it must come after the others' last use. */
    coax__note_release(&migrant->references);
    if (__atomic_sub_fetch(&migrant->references, references, __ATOMIC_ACQ_REL)) return;
    coax__note_acquire(&migrant->references);
    coax__release(migrant, size_with(&migrant->child));
}

static void cancel_on_host(struct coax__message *message) {
    struct coax__migrant *migrant = COAX__CONTAINER(message, struct coax__migrant, cancelled);
    if (migrant->guest_scope) coax__cancel_scope(migrant->guest_scope, migrant->cause);
    coax__release_migrant(migrant, 1);
}

static void send_cancellation(struct coax__foreign_wait *wait, int error) {
    struct coax__migrant *migrant = COAX__CONTAINER(wait, struct coax__migrant, wait);
    migrant->cause = error;
    /* Relaxed: the host's reference keeps it alive, and is released on this thread. */
    __atomic_fetch_add(&migrant->references, 1, __ATOMIC_RELAXED);
    coax__send(migrant->host, &migrant->cancelled);
}

static void tether_to(struct coax__migrant *migrant, coax_scope *scope) {
    coax__list_remove(&migrant->tether.in_scope);
    coax__list_append(&scope->waits, &migrant->tether.in_scope);
    if (scope->status) coax__interrupt_foreign_wait(&migrant->tether, scope->status);
}

static void note_arrival(struct coax__message *message) {
    struct coax__migrant *migrant = COAX__CONTAINER(message, struct coax__migrant, arrived);
    migrant->home->children_away++;
    tether_to(migrant, migrant->group ? migrant->group : migrant->child.scope);
}

static void note_end(struct coax__message *message) {
    struct coax__migrant *migrant = COAX__CONTAINER(message, struct coax__migrant, ended);
    migrant->home->children_away--;
    migrant->has_ended = true;
    coax__list_remove(&migrant->tether.in_scope);
    if (migrant->failure)
        coax__child_failed(migrant->child.scope, &migrant->child.site->ending->site,
                           migrant->failure);
    if (migrant->group) coax__count_out_child(migrant->group);
    coax__release_migrant(migrant, 1);
}

struct coax__migrant *coax__new_migrant(struct coax__loop *home, const coax__child *child) {
    struct coax__migrant *migrant =
        coax__allocate(size_with(child), _Alignof(struct coax__migrant));
    *migrant = (struct coax__migrant){
        .references = 2,
        .home = home,
        .arrived.deliver = note_arrival,
        .cancelled.deliver = cancel_on_host,
        .ended.deliver = note_end,
        .wait.interrupt = send_cancellation,
        .tether.node.u.data = &migrant->wait,
    };
    coax__list_init(&migrant->tether.in_scope);
    __builtin_memcpy((char *)migrant + offsetof(struct coax__migrant, child), child,
                     child->site->site.frame_size);
    return migrant;
}

void coax__await_migrant(struct coax__migrant *migrant, coax_scope *group) {
    if (migrant->has_ended) return;
    migrant->group = group;
    group->children++;
    if (coax__has_entries(&migrant->tether.in_scope)) tether_to(migrant, group);
}

void coax__host_migrant(struct coax__loop *host, struct coax__migrant *migrant) {
    const coax__child *child = &migrant->child;
    struct guest *guest = coax__take(&host->cx, sizeof *guest, _Alignof(struct guest));
    coax__init_scope(&guest->scope, COAX__GUEST_SCOPE, &host->ready);
    guest->scope.origin = coax__origin_of(child->scope);
    /* Relaxed: a cancellation that came before the spawn was published with the child, and a later
     * one is sent as a message. */
    guest->scope.status = __atomic_load_n(&child->scope->status, __ATOMIC_RELAXED);
    guest->migrant = migrant;
    migrant->host = host;
    migrant->guest_scope = &guest->scope;
    coax__start_child(&host->cx, &guest->scope, (const char *)child, child->site->site.frame_size,
                      child->site->ending, child->place);
    coax__send(migrant->home, &migrant->arrived);
}

char *coax__parallel_child_ended(coax__context *cx, char *frame, coax__word value) {
    coax_scope *scope = cx->scope;
    coax__child_ended(cx, frame, value);
    if (scope->kind != COAX__GUEST_SCOPE) return NULL;

    struct guest *guest = (struct guest *)scope;
    struct coax__migrant *migrant = guest->migrant;
    migrant->failure = scope->failure;
    migrant->guest_scope = NULL;
    coax__give(cx, guest, sizeof *guest, _Alignof(struct guest));
    coax__send(migrant->home, &migrant->ended);
    return NULL;
}
