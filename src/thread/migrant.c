/* A stolen child runs in a root scope of its own on its host. No scope is ever shared: the two
 * loops only send each other messages, which carry the order for the migrant's fields and the
 * child's result.
 *
 *     host:  arrived ---------------- failed, perhaps ---------- ended
 *     home:  tethers it, and passes on its scope's cancellation  counts it out */
#include "thread/migrant.h"

#include "runtime/scope.h"
#include "runtime/spawn.h"
#include "runtime/task.h"

enum { RUN_SIZE_MAX = 32 * 1024 };

static _Thread_local size_t guests;

bool coax__hosts_migrants(void) { return guests; }

static size_t size_with(size_t children_size) {
    return offsetof(struct coax__migrant, child) + children_size;
}

static const char *block_of(const coax__child *child) {
    const char *base;
    __builtin_memcpy(&base, child + 1, sizeof base);
    return base;
}

size_t coax__run_size(const coax__child *first, const char *end) {
    size_t step = first->site->site.frame_size;
    size_t size = step;
    for (; first->site->is_in_loop && size < RUN_SIZE_MAX && (const char *)first + size < end;
         size += step) {
        const coax__child *next = (const void *)((const char *)first + size);
        if (next->site != first->site || block_of(next) != block_of(first)) break;
    }
    return size;
}

void coax__release_migrant(struct coax__migrant *migrant) {
    /* Whoever frees it must come after the others' last use. */
    coax__note_release(&migrant->references);
    if (__atomic_sub_fetch(&migrant->references, 1, __ATOMIC_ACQ_REL)) return;
    coax__note_acquire(&migrant->references);
    coax__release(migrant, size_with(migrant->size));
}

static void send_cancellation(struct coax__foreign_wait *wait, int error) {
    coax__cancel_remotely(&COAX__CONTAINER(wait, struct coax__migrant, wait)->cancel, error);
}

static void tether_to(struct coax__migrant *migrant, coax_scope *scope) {
    coax__list_remove(&migrant->tether.in_scope);
    coax__list_append(&scope->waits, &migrant->tether.in_scope);
    if (scope->status) coax__interrupt_foreign_wait(&migrant->tether, scope->status);
}

void coax__note_stolen(struct coax__migrant *migrant) {
    migrant->home->children_away += !migrant->is_known_stolen;
    migrant->is_known_stolen = true;
}

static void note_arrival(struct coax__message *message) {
    struct coax__migrant *migrant = COAX__CONTAINER(message, struct coax__migrant, arrived);
    coax__note_stolen(migrant);
    tether_to(migrant, migrant->group ? migrant->group : migrant->child.scope);
}

static void note_end(struct coax__message *message) {
    struct coax__migrant *migrant = COAX__CONTAINER(message, struct coax__migrant, ended);
    migrant->home->children_away--;
    migrant->has_ended = true;
    coax__list_remove(&migrant->tether.in_scope);
    if (migrant->group) coax__count_out_child(migrant->group);
    coax__release_migrant(migrant);
}

static void fail_at_home(const struct coax__migrant *migrant, int64_t failure) {
    coax__child_failed(migrant->child.scope, &migrant->child.site->ending->site, failure);
}

static void note_failure(struct coax__message *message) {
    struct coax__migrant *migrant = COAX__CONTAINER(message, struct coax__migrant, failed);
    fail_at_home(migrant, __atomic_load_n(&migrant->failure, __ATOMIC_RELAXED));
}

/* Relaxed: the exchange only picks who sends the message. That comes before `ended`, which waits
 * for the failed child. */
void coax__fail_migrant(struct coax__migrant *migrant, int64_t failure) {
    int64_t none = 0;
    if (migrant->home == coax__thread_loop) fail_at_home(migrant, failure);
    else if (__atomic_compare_exchange_n(&migrant->failure, &none, failure, false, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED))
        coax__send(migrant->home, &migrant->failed);
    else /* The running scope is cancelled by this failure, so its parent says what was expected. */
        coax__report_unhandled(coax__thread_loop->cx.scope->parent,
                               &migrant->child.site->ending->site, (int)failure);
}

struct coax__migrant *coax__new_migrant(struct coax__loop *home, const coax__child *first,
                                        size_t size) {
    struct coax__migrant *migrant = coax__allocate(size_with(size), _Alignof(struct coax__migrant));
    *migrant = (struct coax__migrant){
        .references = 2,
        .home = home,
        .arrived.deliver = note_arrival,
        .failed.deliver = note_failure,
        .ended.deliver = note_end,
        .size = size,
        .wait.interrupt = send_cancellation,
        .tether.node.u.data = &migrant->wait,
    };
    coax__list_init(&migrant->tether.in_scope);
    __builtin_memcpy((char *)migrant + offsetof(struct coax__migrant, child), first, size);
    return migrant;
}

void coax__await_migrant(struct coax__migrant *migrant, coax_scope *group) {
    if (migrant->has_ended) return;
    migrant->group = group;
    group->children++;
    if (coax__has_entries(&migrant->tether.in_scope)) tether_to(migrant, group);
}

void coax__start_for_migrant(struct coax__migrant *migrant, coax_scope *scope, coax_task *task,
                             coax__ending *ending, coax__resume_function *ended) {
    ending->site = migrant->child.site->ending->site;
    ending->site.resume = ended;
    ending->site.state = ending == &migrant->home_ending ? COAX__HOME_ENDING : COAX__GUEST_ENDING;
    task->ending = ending;
    coax_start(scope, task);
}

static char *see_guest_off(coax__context *cx, char *frame, coax__word value) {
    struct coax__guest *guest = (struct coax__guest *)cx->scope;
    struct coax__migrant *migrant = guest->migrant;
    coax__stop_listening_for_cancel(&guest->listener);
    coax__child_ended(cx, frame, value);
    coax__remove_root(coax__loop_of(cx), &guest->scope);
    coax__give(cx, guest, sizeof *guest, _Alignof(struct coax__guest));
    guests--;
    coax__send(migrant->home, &migrant->ended);
    return NULL;
}

void coax__host_migrant(struct coax__loop *host, struct coax__migrant *migrant) {
    const coax_scope *scope = migrant->child.scope;
    struct coax__guest *guest = coax__take(&host->cx, sizeof *guest, _Alignof(struct coax__guest));
    coax__init_scope(&guest->scope, COAX__GUEST_SCOPE, &host->ready);
    coax__add_root(host, &guest->scope);
    guest->scope.origin = coax__origin_of(scope);
    /* Relaxed: a cancellation that came before the spawn was published with the child, and a later
     * one is sent as a message. */
    guest->scope.status = __atomic_load_n(&scope->status, __ATOMIC_RELAXED);
    guest->migrant = migrant;
    guests++;
    coax__listen_for_cancel(&guest->listener, &migrant->cancel, &guest->scope);
    coax__start_for_migrant(migrant, &guest->scope, co_task(coax__run_migrant(migrant)),
                            &migrant->guest_ending, see_guest_off);
    coax__send(migrant->home, &migrant->arrived);
}
