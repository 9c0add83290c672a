#include "debug/chain.h"

#include "runtime/task.h"
#include "thread/migrant.h"

#include <string.h>

enum { CYCLE_LENGTH_MAX = 8, ANCESTORS_MAX = 64 };

const coax__function coax__naming = {&coax__abi_1, "coax__naming", __FILE__};

const char *coax__ending_frame(const char *frame) {
    while (!coax__is_ending(coax__site_of(frame))) frame = coax__next_frame(frame);
    return frame;
}

const char *coax__task_name(const char *frame) {
    for (; !coax__is_ending(coax__site_of(frame)); frame = coax__next_frame(frame))
        if (coax__site_of(frame)->function == &coax__naming) return frame + COAX__WORD_SIZE;
    return NULL;
}

static bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool coax__is_in_library(const coax__site *site, const char *part) {
    static const char *const parts[] = {"runtime/", "sync/",    "thread/", "io/",
                                        "dns/",     "clients/", "debug/",  "backend/"};
    const size_t root_length = sizeof __FILE__ - sizeof "debug/chain.c";
    const char *file = site->function->file;
    if (strncmp(file, __FILE__, root_length) != 0) return false;
    if (*part) return starts_with(file + root_length, part);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (starts_with(file + root_length, parts[i])) return true;
    return false;
}

bool coax__is_worth_showing(const coax__site *site) {
    const char *name = coax__function_name(site);
    if (starts_with(name, "coax__") || strcmp(name, "coax_parallel") == 0) return false;
    return starts_with(name, "coax_") || !coax__is_in_library(site, "");
}

bool coax__is_users(const coax__site *site) {
    return !starts_with(coax__function_name(site), "coax_") && !coax__is_in_library(site, "");
}

const coax__site *coax__shown_site(const char *frame) {
    const coax__site *site = coax__site_of(frame);
    bool is_post = !coax__is_ending(site) && strcmp(coax__function_name(site), "coax_join") == 0 &&
                   !coax__is_worth_showing(coax__site_of(coax__next_frame(frame)));
    return is_post ? &((const struct coax__join_frame *)(const void *)frame)->ending->site : site;
}

const char *coax__task_function(const char *frame) {
    const coax__site *outermost = coax__site_of(frame);
    if (coax__is_ending(outermost)) return "(one call of coax)";
    for (; !coax__is_ending(coax__site_of(frame)); frame = coax__next_frame(frame)) {
        const coax__site *site = coax__site_of(frame);
        if (coax__is_users(site)) outermost = site;
    }
    if (coax__is_worth_showing(outermost)) return coax__function_name(outermost);
    return coax__site_of(frame)->state >= COAX__GUEST_ENDING ? "(child of co_parallel)"
                                                             : "(coax's own)";
}

/* A scope without an owner is a co_parallel group, or belongs to a child that is still running
 * inside its spawn. */
const coax_scope *coax__spawn_scope(const coax__strand *task, const coax_scope *scope) {
    for (; scope->parent; scope = scope->parent) {
        const coax__strand *owner = coax__scope_owner(scope);
        if (owner && owner != task) break;
    }
    return scope;
}

const coax__strand *coax__running_task(const coax__context *cx) {
    if (cx->strand && cx->strand->frame) return cx->strand;
    for (const coax_scope *scope = cx->scope; scope; scope = scope->parent)
        if (scope->owner && scope->owner->frame) return scope->owner;
    return NULL;
}

void coax__print_site(struct coax__text *text, const char *indent, const char *verb,
                      const coax__site *site) {
    const char *name = coax__function_name(site);
    coax__print(text, "%s%s %s", indent, verb, name);
    if (coax__is_users(site)) coax__print(text, " (%s:%d)", site->function->file, (int)site->line);
    coax__print(text, "\n");
}

/* A function that is emitted twice has two sites for each place. */
static bool is_same_place(const char *frame, const char *other) {
    return coax__site_of(frame)->function == coax__site_of(other)->function &&
           coax__site_of(frame)->line == coax__site_of(other)->line;
}

/* How many frames, from `length` frames on, repeat those that start here. */
static size_t repetition(const char *frame, size_t length) {
    const char *later = frame;
    for (size_t i = 0; i < length; i++) later = coax__next_frame(later);
    size_t count = 0;
    for (; !coax__is_ending(coax__site_of(later)) && is_same_place(later, frame); count++) {
        frame = coax__next_frame(frame);
        later = coax__next_frame(later);
    }
    return count - count % length;
}

/* Prints the frame, or the cycle that it begins. Returns the next. */
static const char *print_cycle(struct coax__text *text, const char *indent, const char *frame) {
    size_t length = 1;
    size_t repeated = 0;
    while (length <= CYCLE_LENGTH_MAX && (repeated = repetition(frame, length)) < 3 * length)
        length++;
    if (length > CYCLE_LENGTH_MAX) {
        length = 1;
        repeated = 0;
    }
    for (size_t i = 0; i < length + repeated; i++, frame = coax__next_frame(frame)) {
        if (i >= length) continue;
        const coax__site *site = coax__shown_site(frame);
        if (coax__is_worth_showing(site))
            coax__print_site(text, indent, coax__is_ending(site) ? "started by" : "in", site);
    }
    if (repeated) coax__print(text, "%s... and %zu more frames like that\n", indent, repeated);
    return frame;
}

void coax__print_frames(struct coax__text *text, const char *indent, const char *frame) {
    while (!coax__is_ending(coax__site_of(frame))) frame = print_cycle(text, indent, frame);
    const coax__site *spawn = coax__site_of(frame);
    if (coax__is_worth_showing(spawn) && spawn->state != COAX__MAIN_ENDING)
        coax__print_site(text, indent, "started by", spawn);
}

/* The spawner's frames beyond that of the spawning function; all, if it has none. */
static const char *callers_of_spawn(const coax__strand *spawner, const coax__site *spawn) {
    for (const char *frame = spawner->frame; !coax__is_ending(coax__site_of(frame));
         frame = coax__next_frame(frame))
        if (coax__site_of(frame)->function == spawn->function) return coax__next_frame(frame);
    return spawner->frame;
}

const coax_scope *coax__print_ancestry(struct coax__text *text, const coax__strand *task,
                                       const coax_scope *scope, const char *frame) {
    for (size_t generation = 0;; generation++) {
        if (generation < ANCESTORS_MAX) coax__print_frames(text, "  ", frame);
        else if (generation == ANCESTORS_MAX) coax__print(text, "  ...\n");
        scope = coax__spawn_scope(task, scope);
        task = coax__scope_owner(scope);
        if (!task || !task->frame) return scope;
        frame = callers_of_spawn(task, coax__site_of(coax__ending_frame(frame)));
    }
}
