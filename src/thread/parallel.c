/* The slow paths of a co_parallel block. Most blocks take none of them, and so never have a scope:
 * their children are plain calls in the scope around the block. */
#include "runtime/frames.h"
#include "runtime/scope.h"
#include "runtime/spawn.h"
#include "thread/migrant.h"
#include "thread/workers.h"

static struct coax__deque *deque_of(coax__context *cx) { return coax__deque_of(coax__loop_of(cx)); }

char *coax__open_deque(coax__context *cx) { return deque_of(cx)->start; }

int coax__announce_child(coax__context *cx) {
    bool is_full = coax__reset_alarm(deque_of(cx));
    coax__call_thieves();
    return is_full;
}

int coax__reclaim_child(coax__context *cx, char *end) {
    if (coax__take_back(deque_of(cx), cx->top)) return 1;
    __atomic_store_n(&cx->top, end, __ATOMIC_RELEASE); /* which is not above the bottom */
    return 0;
}

static coax_scope *new_group(coax__context *cx, coax_scope *parent) {
    coax_scope *running = cx->scope;
    cx->scope = parent;
    coax__enter_scope(cx, COAX__PLAIN_SCOPE);
    coax_scope *group = cx->scope;
    group->owner = NULL; /* the strand may go to a child, and no chain of scopes leads back here */
    cx->scope = running;
    return group;
}

static co_async void coax__run_unless_stolen(struct coax__migrant *migrant) {
    if (!coax__claim_migrant(deque_of(coax__cx), migrant)) {
        coax__note_stolen(migrant);
        return;
    }
    coax__release_migrant(migrant); /* it will have no host */
    migrant->group->children--;     /* this task stands for it */
    co_await coax__run_migrant(migrant);
}

static char *end_at_home(coax__context *cx, char *frame, coax__word value) {
    struct coax__migrant *migrant =
        COAX__CONTAINER(coax__site_of(frame), struct coax__migrant, home_ending);
    coax__child_ended(cx, frame, value);
    coax__release_migrant(migrant);
    return NULL;
}

static struct coax__migrant *evict(coax__context *cx, const coax__child *first, const char *end,
                                   coax_scope *group) {
    struct coax__migrant *migrant =
        coax__new_migrant(coax__loop_of(cx), first, coax__run_size(first, end));
    coax__await_migrant(migrant, group);
    coax__start_for_migrant(migrant, group, co_task(coax__run_unless_stolen(migrant)),
                            &migrant->home_ending, end_at_home);
    return migrant;
}

coax_scope *coax__evict_children(coax__context *cx, char *base, coax_scope *group) {
    char *top = cx->top;
    if (top == base) return group;
    char *stolen_end = coax__withdraw_children(deque_of(cx), base);
    if (!group) group = new_group(cx, ((coax__child *)(void *)base)->scope);
    coax__link migrants;
    coax__list_init(&migrants);
    for (char *next = base; next < top;) {
        const coax__child *child = (const void *)next;
        bool is_stolen = next < stolen_end;
        struct coax__migrant *migrant = is_stolen ? child->place : evict(cx, child, top, group);
        next += migrant->size;
        if (is_stolen) {
            coax__note_stolen(migrant);
            coax__await_migrant(migrant, group);
            coax__release_migrant(migrant);
        } else {
            coax__list_append(&migrants, &migrant->on_offer);
        }
    }
    if (!coax__has_entries(&migrants)) return group;
    coax__offer_migrants(deque_of(cx), &migrants);
    coax__call_thieves();
    return group;
}

static char *return_to_group(coax__context *cx, char *frame, coax__word value) {
    cx->scope = ((struct coax__group_frame *)(void *)frame)->group;
    return coax__continue(cx, frame + sizeof(struct coax__group_frame), value);
}

/* Whatever the child waits for knows the strand, so the child keeps it, and the parent's frames go
 * to a new one, as do the parent's scopes, which are those from `scope` on. */
static coax__strand *strand_for_parent(coax__context *cx, coax_scope *scope) {
    if (!cx->strand->frame) return NULL; /* the parent has never suspended */
    coax__strand *parent = coax__take(cx, sizeof *parent, COAX__WORD_SIZE);
    *parent = *cx->strand;
    for (; scope->owner == cx->strand; scope = scope->parent) scope->owner = parent;
    return parent;
}

coax_scope *coax__detach_popped_child(coax__context *cx, coax_scope *scope, coax_scope *group,
                                      const coax__ending *ending, void *place) {
    static const coax__function function = {&coax__abi_1, COAX__GROUP_FRAME_NAME, __FILE__};
    static const coax__site site = {return_to_group, &function, __LINE__, 0,
                                    sizeof(struct coax__group_frame)};
    if (!group) group = new_group(cx, scope);
    ((struct coax__group_frame *)coax__save(cx, &site))->group = group;
    coax__detach_child(cx, strand_for_parent(cx, scope), group, ending, place, 0);
    cx->scope = scope;
    if (cx->cursor) cx->strand->scope = scope;
    return group;
}
