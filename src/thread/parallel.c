/* The slow paths of a co_parallel block. Most blocks take none of them, and so never have a scope:
 * their children are plain calls in the scope around the block. */
#include "runtime/frames.h"
#include "runtime/scope.h"
#include "runtime/spawn.h"
#include "thread/migrant.h"
#include "thread/workers.h"

#define SITE(resume, frame)                                                                        \
    { resume, &function, __LINE__, 0, sizeof(frame) }
static const coax__function function = {&coax__abi_1, "coax_parallel", __FILE__};

struct __attribute__((may_alias, aligned(COAX__WORD_SIZE))) pointer_frame {
    const coax__site *site;
    void *pointer;
};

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

void coax__finish_resumed_child(coax__context *cx, coax__word value) {
    coax__continue_later(cx, NULL, value);
}

static coax_scope *new_group(coax__context *cx, coax_scope *parent) {
    coax_scope *running = cx->scope;
    cx->scope = parent;
    coax__enter_scope(cx, COAX__PLAIN_SCOPE);
    coax_scope *group = cx->scope;
    cx->scope = running;
    return group;
}

/* An evicted child's first frame. If a thief has been quicker, the task ends with no result. */
static char *claim(coax__context *cx, char *frame, coax__word value) {
    static const coax__ending no_result;
    static const coax__site *const no_result_frame = &no_result.site;
    struct coax__migrant *migrant = ((struct pointer_frame *)(void *)frame)->pointer;
    bool is_ours = coax__claim_migrant(deque_of(cx), migrant);
    coax__release_migrant(migrant, is_ours ? 2 : 1);
    if (!is_ours) return coax__child_ended(cx, (char *)&no_result_frame, 0);
    cx->scope->children--; /* it was counted as a task and as a migrant */
    return coax__continue(cx, frame + sizeof(struct pointer_frame), value);
}

static struct coax__migrant *evict(coax__context *cx, const coax__child *child, coax_scope *group) {
    static const coax__site site = SITE(claim, struct pointer_frame);
    struct coax__migrant *migrant = coax__new_migrant(coax__loop_of(cx), child);
    coax__await_migrant(migrant, group);
    coax__strand *task =
        coax__start_child(cx, group, (const char *)child, child->site->site.frame_size,
                          child->site->ending, child->place);
    struct pointer_frame first = {&site, migrant};
    coax__push_frame(cx, task, (const char *)&first, sizeof first);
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
        if (next < stolen_end) {
            coax__await_migrant(child->place, group);
            coax__release_migrant(child->place, 1);
        } else {
            coax__list_append(&migrants, &evict(cx, child, group)->on_offer);
        }
        next += child->site->site.frame_size;
    }
    if (!coax__has_entries(&migrants)) return group;
    coax__offer_migrants(deque_of(cx), &migrants);
    coax__call_thieves();
    return group;
}

/* The last frame but one of a child that ran in the scope around its block. */
static char *return_to_group(coax__context *cx, char *frame, coax__word value) {
    cx->scope = ((struct pointer_frame *)(void *)frame)->pointer;
    return coax__continue(cx, frame + sizeof(struct pointer_frame), value);
}

/* Whatever the child waits for knows the strand, so the child keeps it, and the parent's frames go
 * to a new one. */
static coax__strand *strand_for_parent(coax__context *cx) {
    if (!cx->strand->frame) return NULL; /* the parent has never suspended */
    coax__strand *parent = coax__take(cx, sizeof *parent, COAX__WORD_SIZE);
    *parent = *cx->strand;
    return parent;
}

coax_scope *coax__detach_popped_child(coax__context *cx, coax_scope *scope, coax_scope *group,
                                      const coax__ending *ending, void *place) {
    static const coax__site site = SITE(return_to_group, struct pointer_frame);
    if (!group) group = new_group(cx, scope);
    ((struct pointer_frame *)coax__save(cx, &site))->pointer = group;
    coax__detach_child(cx, strand_for_parent(cx), group, ending, place, 0);
    cx->scope = scope;
    if (cx->cursor) cx->strand->scope = scope;
    return group;
}
