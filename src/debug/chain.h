/* Reading a task's saved frames, and finding who spawned it. Signal handlers can use all of it. */
#ifndef COAX_DEBUG_CHAIN_H
#define COAX_DEBUG_CHAIN_H

#include "debug/text.h"
#include "runtime/frames.h"

#include <stdbool.h>

/* A task's name is the frame before its ending: a site of this function, then the text. */
extern const coax__function coax__naming;

static inline const char *coax__next_frame(const char *frame) {
    return frame + coax__site_of(frame)->frame_size;
}

/* These take any frame of a task. */
const char *coax__ending_frame(const char *frame);
const char *coax__task_name(const char *frame);     /* or NULL */
const char *coax__task_function(const char *frame); /* the outermost; as a label */

static inline const char *coax__function_name(const coax__site *site) {
    return site->function->name;
}

/* Whether the site is in that part of coax, such as "io/"; in any part for "". */
bool coax__is_in_library(const coax__site *site, const char *part);

/* Whether a reader wants to see the site: not if only the inside of coax knows its function. */
bool coax__is_worth_showing(const coax__site *site);

/* The frame's site; but where coax runs a posted task inside one of its own, that task's co_task.
 */
const coax__site *coax__shown_site(const char *frame);

/* Whether the site is in one of the program's own functions. */
bool coax__is_users(const coax__site *site);

/* The scope that the task is a child of, or one around that. `scope` is its innermost: that of the
 * strand if it is suspended. If it is running, that may be gone, and the context has the scope. */
const coax_scope *coax__spawn_scope(const coax__strand *task, const coax_scope *scope);

/* The task that waits for the scope's children. NULL for a root, such as a stolen child's. */
static inline const coax__strand *coax__scope_owner(const coax_scope *scope) {
    return scope->joiner ? scope->joiner : scope->owner;
}

/* The running task; or if that has never suspended, its nearest spawner that has; or NULL. */
const coax__strand *coax__running_task(const coax__context *cx);

/* One line, such as "in serve (chat.c:12)". */
void coax__print_site(struct coax__text *text, const char *indent, const char *verb,
                      const coax__site *site);

/* A line for each of the frames from there on, and one for the spawn. Recursion is folded. */
void coax__print_frames(struct coax__text *text, const char *indent, const char *frame);

/* The same, followed by the frames of each spawner from its spawning function on. `scope` is as for
 * coax__spawn_scope. Returns the root scope at which that ended. */
const coax_scope *coax__print_ancestry(struct coax__text *text, const coax__strand *task,
                                       const coax_scope *scope, const char *frame);

#endif
