/* The arena reuses a block only at the same size, so it needs the sum of each size's peak. A
 * function's peak is all that it makes, its children included, plus the most that any one callee
 * has. A task may pass through every size of frame stack that its depths lead to. */
#include "arena_report.h"

#include "recursion.h"

#include <string.h>

enum {
    GRAIN = 8,
    EXACT_STACK_MAX = 32, /* as in runtime/frames.h */
    SMALL_GENERATOR_FRAME = 64,
    STEP_FRAMES = 32,    /* coax__stop_async's and coax__next_async's, at most */
    SLOT_ENTRY_MAX = 16, /* a share of a table whose size is not known */
};

struct peak {
    size_t size, alignment, count;
    struct peak *next;
};

struct need {
    enum { UNSEEN, OPEN, DONE } progress;
    struct peak *blocks;
    struct peak *depths; /* the sizes that its frames and its callees' can add up to */
    size_t loose;        /* bytes that are in no peak, and so add up over callees too */
};

struct report {
    const struct facts *facts;
    const struct fact *first, *end;
    const struct fact *way_in; /* the program's call that led to the function at hand */
    struct need *needs;        /* at the index of each function's first fact */
    size_t longest_run;        /* that passes through the scratch area */
    const char *unknown;       /* why the size is only a lower bound, or NULL */
};

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

static size_t rounded(size_t size, size_t step) { return (size + step - 1) / step * step; }

static struct peak *peak_of(struct peak **list, size_t size) {
    while (*list && (*list)->size != size) list = &(*list)->next;
    if (!*list) *list = driver_allocate(sizeof **list);
    (*list)->size = size;
    return *list;
}

static void add_block(struct need *need, size_t size, size_t alignment) {
    struct peak *peak = peak_of(&need->blocks, rounded(larger(size, 1), larger(alignment, GRAIN)));
    peak->alignment = larger(peak->alignment, alignment);
    peak->count++;
}

static void merge(struct need *to, const struct need *from, bool at_the_same_time) {
    for (const struct peak *each = from->blocks; each; each = each->next) {
        struct peak *peak = peak_of(&to->blocks, each->size);
        peak->alignment = larger(peak->alignment, each->alignment);
        peak->count =
            at_the_same_time ? peak->count + each->count : larger(peak->count, each->count);
    }
    to->loose += from->loose;
}

/* An over-aligned request may pass over a whole peak of blocks, and leaves a gap. */
static size_t bytes_of(const struct need *need) {
    size_t bytes = need->loose;
    for (const struct peak *each = need->blocks; each; each = each->next)
        bytes +=
            each->count * (each->alignment > GRAIN ? 2 * each->size + each->alignment : each->size);
    return bytes;
}

static void add_depths(struct peak **to, const struct peak *from, size_t offset) {
    for (; from; from = from->next) peak_of(to, from->size + offset);
}

static bool is_named(const char *name, const char *wanted) { return strcmp(name, wanted) == 0; }

static bool has_prefix_of_coax(const char *name) { return strstr(name, "coax_") == name; }

static bool is_in_coax(const struct fact *fact) { return has_prefix_of_coax(fact->function); }

static void doubt(struct report *report, const struct fact *at, const char *why) {
    if (report->unknown) return;
    if (is_in_coax(at) && report->way_in) {
        at = report->way_in;
        why = driver_format("calls %s, which %s", at->name, why);
    }
    report->unknown = driver_format("%s:%u %s", at->file, at->line, why);
}

static bool is_block(const struct fact *fact, const char *name) {
    return fact_is(fact, "block") && is_named(fact->name, name);
}

static const struct fact *find_block(const struct report *report, const char *name) {
    for (const struct fact *fact = report->first; fact < report->end; fact++)
        if (is_block(fact, name)) return fact;
    return NULL;
}

static size_t block_size(const struct report *report, const char *name) {
    const struct fact *block = find_block(report, name);
    if (!block) driver_fail("the program has no record of coax's %s", name);
    return block->size;
}

static const struct fact *end_of(const struct report *report, const struct fact *function) {
    const struct fact *fact = function + 1;
    while (fact < report->end && fact->unit == function->unit &&
           is_named(fact->function, function->function))
        fact++;
    return fact;
}

static const struct fact *find_callee(const struct report *report, const struct fact *call) {
    const struct fact *elsewhere = NULL;
    for (const struct fact *each = report->first; each < report->end; each++) {
        if (!fact_is(each, "static extern") || !is_named(each->function, call->name)) continue;
        if (each->unit == call->unit) return each;
        if (fact_is(each, "extern")) elsewhere = each;
    }
    return elsewhere;
}

static const struct need *need_of(struct report *report, const struct fact *function);

static const struct need *need_of_callee(struct report *report, const struct fact *call) {
    static const struct need nothing;
    const struct fact *callee = find_callee(report, call);
    const struct fact *way_in = report->way_in;
    const struct need *need = &nothing;
    if (!is_in_coax(call)) report->way_in = call;
    if (*call->name == '-' || is_named(call->name, "coax_join"))
        doubt(report, call, "does not name what it calls");
    else if (callee && report->needs[callee - report->first].progress == OPEN)
        doubt(report, call, "recurs");
    else if (callee) need = need_of(report, callee);
    /* A part of coax is missing only if the optimiser has removed every call to it. */
    else if (!has_prefix_of_coax(call->name))
        doubt(report, call, "calls a function that the program has no record of");
    report->way_in = way_in;
    return need;
}

static size_t stack_size(size_t depth) {
    size_t size = EXACT_STACK_MAX;
    while (size < depth) size *= 2;
    return depth < EXACT_STACK_MAX ? depth : size;
}

/* `launch` is a spawn or a lazy task, and the fact after it tells the size of its ending. */
static struct need need_of_task(struct report *report, const struct fact *launch) {
    const struct need *function = need_of_callee(report, launch);
    struct need task = {0};
    struct peak *depths = NULL;
    add_depths(&depths, function->depths, launch[1].size);
    /* It may be started in a race. */
    if (fact_is(launch, "task")) add_depths(&depths, function->depths, launch[1].size + GRAIN);
    for (; depths; depths = depths->next) {
        report->longest_run = larger(report->longest_run, depths->size);
        peak_of(&task.blocks, stack_size(depths->size))->count = 1;
    }
    add_block(&task, launch->size, 0);
    merge(&task, function, true);
    return task;
}

static bool is_repeated(const struct fact *fact) { return is_named(fact->name, "repeated"); }

static struct need need_of_launch(struct report *report, const struct fact *launch) {
    if (is_repeated(&launch[1])) doubt(report, launch, "starts tasks in a loop");
    return need_of_task(report, launch);
}

/* A select starts one for each tick case, so they are counted where the cases are made. */
static bool starts_tick_child(const struct fact *fact) {
    return fact_is(fact, "spawn") && is_named(fact->name, "coax__wait_in_ticker");
}

static size_t bytes_of_tick_child(struct report *report) {
    for (const struct fact *fact = report->first; fact < report->end; fact++) {
        if (!starts_tick_child(fact)) continue;
        struct need child = need_of_task(report, fact);
        return bytes_of(&child);
    }
    return 0;
}

/* Adds the frames that a generator keeps in blocks of their own, and returns its need. */
static const struct need *add_generator(struct report *report, struct need *need,
                                        const struct fact *begin) {
    const struct need *generator = need_of_callee(report, begin);
    const struct fact *function = find_callee(report, begin);
    const struct fact *end = function ? end_of(report, function) : NULL;
    struct need own = {0};
    for (const struct fact *site = function; site != end; site++)
        if (fact_is(site, "entry yield") && site->size > SMALL_GENERATOR_FRAME)
            add_block(&own, site->size, 0);
    add_block(&own, begin->size, 0);
    merge(&own, generator, true);
    /* One from co_begin may outlive this function. */
    if (begin + 1 < report->end && fact_is(&begin[1], "kept")) need->loose += bytes_of(&own);
    else merge(need, &own, true);
    return generator;
}

/* What the library's plain functions take on behalf of this one. */
static void add_library_blocks(struct report *report, struct need *need, const char *function) {
    if (is_named(function, "coax_await")) add_block(need, block_size(report, "waker"), 0);
    if (!is_named(function, "coax__put_box")) return;
    for (const struct fact *fact = report->first; fact < report->end; fact++)
        if (is_block(fact, "box") && fact->size)
            peak_of(&need->blocks, rounded(fact->size, GRAIN))->count = 1;
}

static const struct need *need_of(struct report *report, const struct fact *function) {
    struct need *need = &report->needs[function - report->first];
    if (need->progress != UNSEEN) return need;
    need->progress = OPEN;
    add_library_blocks(report, need, function->function);
    if (is_in_coax(function)) peak_of(&need->depths, 0); /* these may suspend without a frame */
    report->longest_run = larger(report->longest_run, function->size);

    const struct fact *end = end_of(report, function);
    struct need callees = {0};
    struct peak *steps = NULL; /* the depths below a wait that names no callee */
    peak_of(&steps, 0);
    for (const struct fact *fact = function; fact < end; fact++) {
        if (fact_is(fact, "pooled slot scope")) add_block(need, fact->size, fact->alignment);
        if (fact_is(fact, "slot")) need->loose += SLOT_ENTRY_MAX;
        if (fact_is(fact, "tick") && !is_repeated(fact)) need->loose += bytes_of_tick_child(report);
        if (fact_is(fact, "spawn") && !starts_tick_child(fact)) {
            struct need child = need_of_launch(report, fact);
            merge(need, &child, true);
        } else if (fact_is(fact, "generator")) {
            const struct need *generator = add_generator(report, need, fact);
            for (size_t frames = GRAIN; frames <= STEP_FRAMES; frames += GRAIN) {
                peak_of(&steps, frames);
                add_depths(&steps, generator->depths, frames);
            }
        } else if (fact_is(fact, "await")) {
            const struct need *callee = need_of_callee(report, fact);
            merge(&callees, callee, false);
            add_depths(&need->depths, callee->depths, fact->size);
        }
        if (fact_is(fact, "entry")) peak_of(&need->depths, fact->size);
    }
    for (const struct fact *fact = function; fact < end; fact++)
        if (fact_is(fact, "join")) add_depths(&need->depths, steps, fact->size);
    merge(need, &callees, true);
    need->progress = DONE;
    return need;
}

static size_t bytes_of_lazy_task(struct report *report, const struct fact *launch) {
    struct need task = need_of_launch(report, launch);
    const struct fact *function = find_callee(report, launch);
    const struct fact *end = function ? end_of(report, function) : NULL;
    for (const struct fact *site = function; site != end; site++)
        if (fact_is(site, "entry")) add_block(&task, block_size(report, "capture") + site->size, 0);
    return bytes_of(&task);
}

static bool is_plain(const struct report *report, const struct fact *function) {
    for (const struct fact *fact = function; fact < end_of(report, function); fact++)
        if (fact_is(fact, "entry await join yield")) return false;
    return true;
}

/* Each size is more than twice the one before, and the last at most twice what was needed. */
static size_t bytes_of_scratch(const struct report *report) {
    size_t first = block_size(report, "scratch");
    size_t bytes = first;
    for (size_t run = report->longest_run; run > first; run /= 2) bytes += 2 * rounded(run, GRAIN);
    return bytes;
}

static size_t print_part(size_t bytes, const char *what, const char *name, const struct fact *at) {
    if (bytes) printf("  %8zu  %s%s (%s:%u)\n", bytes, what, name, at->file, at->line);
    return bytes;
}

/* Returns the bytes of what belongs to no task's tree, or is the root of one. */
static size_t print_root(struct report *report, const struct fact *fact) {
    if (is_block(fact, "channel")) {
        if (!fact->size) doubt(report, fact, "makes a channel whose capacity is not a constant");
        return print_part(rounded(fact->size, GRAIN), "a channel", "", fact);
    }
    if (fact_is(fact, "tick") && is_repeated(fact)) {
        doubt(report, fact, "may make many tick cases");
        return print_part(bytes_of_tick_child(report), "a tick case", "", fact);
    }
    if (fact_is(fact, "task"))
        return print_part(bytes_of_lazy_task(report, fact), "all of task ", fact->name, fact);
    if (is_in_coax(fact) || !fact_is(fact, "static extern") || !is_plain(report, fact)) return 0;
    size_t bytes = bytes_of(need_of(report, fact));
    if (bytes && may_recur(report->facts, fact)) doubt(report, fact, "may recur with a generator");
    return print_part(bytes, "generators in ", fact->function, fact);
}

static void print_further(struct report *report, const struct fact *fact) {
    if (fact_is(fact, "tick") && is_repeated(fact))
        print_part(bytes_of_tick_child(report), "for each further tick case", "", fact);
    if (!fact_is(fact, "spawn") || !is_repeated(&fact[1]) || is_in_coax(fact)) return;
    struct need task = need_of_task(report, fact);
    print_part(bytes_of(&task), "for each further task ", fact->name, fact);
}

void report_arena(const struct facts *facts) {
    struct report report = {
        .facts = facts, .first = facts->items, .end = facts->items + facts->count};
    if (!find_block(&report, "loop")) return;
    report.needs = driver_allocate(facts->count * sizeof *report.needs);

    /* First, because it causes other doubts. */
    for (const struct fact *fact = report.first; fact < report.end; fact++)
        if (fact_is(fact, "unread")) doubt(&report, fact, "does not compile at -O0 to be measured");

    puts("\nBytes of the arena, with one of each of these at a time:");
    size_t total = 0;
    for (const struct fact *fact = report.first; fact < report.end; fact++)
        total += print_root(&report, fact);
    size_t loop = rounded(block_size(&report, "loop"), GRAIN) + bytes_of_scratch(&report);
    printf("  %8zu  the loop, with its timer wheel and scratch area\n", loop);
    printf("Arena: %zu bytes%s%s\n", total + loop, report.unknown ? ", or more: " : "",
           report.unknown ? report.unknown : "");

    for (const struct fact *fact = report.first; fact < report.end; fact++)
        print_further(&report, fact);
}
