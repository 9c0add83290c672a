#include "frame_report.h"

#include "arena_report.h"
#include "record.h"

#include <stdlib.h>
#include <string.h>

#define LIMIT_OPTION "-Wasync-frame-larger-than="
#define SITES "entry await join yield offload"
#define OBJECTS "pooled slot"

struct function {
    const struct fact *first, *end;
    const struct fact *largest; /* of its sites, or NULL */
    size_t pooled;

    enum { UNSEEN, OPEN, DONE } progress;
    size_t worst;        /* that a task holds from this function inwards */
    const char *unknown; /* why that is only a lower bound, or NULL */
    bool is_task;
};

struct functions {
    struct function *items;
    size_t count;
};

bool is_frame_option(const struct argument *argument) {
    const char *word = argument->kind == ARGUMENT_OPTION ? argument->words[0] : "";
    return strcmp(word, "--report-frames") == 0 || strstr(word, LIMIT_OPTION) == word;
}

static int compare_functions(const void *left, const void *right) {
    const struct fact *a = ((const struct function *)left)->first;
    const struct fact *b = ((const struct function *)right)->first;
    if (a->unit != b->unit) return a->unit < b->unit ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* In the order of the source. */
static struct functions group(const struct fact *fact, const struct fact *end) {
    struct functions all = {driver_allocate((size_t)(end - fact) * sizeof *all.items), 0};
    for (struct function *function = NULL; fact < end; fact++) {
        if (fact_is(fact, "static extern")) {
            function = &all.items[all.count++];
            function->first = fact;
        }
        if (!function) continue;
        function->end = fact + 1;
        function->is_task |= fact_is(fact, "entry"); /* it can be called from anywhere */
        if (fact_is(fact, OBJECTS)) function->pooled += fact->size;
        if (fact_is(fact, SITES) && (!function->largest || fact->size >= function->largest->size))
            function->largest = fact;
    }
    qsort(all.items, all.count, sizeof *all.items, compare_functions);
    return all;
}

static size_t frame_size(const struct function *function) {
    return function->largest ? function->largest->size : 0;
}

static bool is_coax(const struct function *function) {
    return strncmp(function->first->function, "coax_", strlen("coax_")) == 0;
}

static int warn_of_large_frames(const struct command *command, struct functions all,
                                const char *option) {
    const char *digits = option + strlen(LIMIT_OPTION);
    if (!*digits || digits[strspn(digits, "0123456789")])
        driver_fail("'%s' needs a number of bytes", option);
    size_t limit = (size_t)strtoull(digits, NULL, 10);
    bool is_error = command_enables(command, "-Werror", "-Wno-error");
    int status = EXIT_SUCCESS;
    for (const struct function *each = all.items; each < all.items + all.count; each++) {
        size_t size = frame_size(each) + each->pooled;
        if (size <= limit || is_coax(each) || command_last(command, "-w")) continue;
        fprintf(stderr,
                "%s:%u: %s: '%s' holds %zu bytes while it is suspended, %zu in its frame and %zu "
                "pooled [%s]\n",
                each->first->file, each->first->line, is_error ? "error" : "warning",
                each->first->function, size, frame_size(each), each->pooled, option);
        if (is_error) status = EXIT_FAILURE;
    }
    return status;
}

int check_frames(struct source source) {
    struct command *command = source.command;
    const struct argument *limit = command_last(command, LIMIT_OPTION "*");
    if (!limit && !command_last(command, "--report-frames")) return EXIT_SUCCESS;
    if (!command->facts) command->facts = driver_allocate(sizeof *command->facts);
    struct facts *facts = command->facts;
    size_t before = facts->count;
    struct outcome measured = measure(source, facts);
    if (measured.status) return process_show(measured);
    if (!limit) return EXIT_SUCCESS;
    return warn_of_large_frames(command, group(facts->items + before, facts->items + facts->count),
                                limit->words[0]);
}

static struct function *callee_of(struct functions all, const struct fact *call) {
    struct function *elsewhere = NULL;
    for (struct function *each = all.items; each < all.items + all.count; each++) {
        if (strcmp(each->first->function, call->name) != 0) continue;
        if (each->first->unit == call->unit) return each;
        if (fact_is(each->first, "extern")) elsewhere = each;
    }
    return elsewhere;
}

static void find_worst(struct functions all, struct function *function);

static void note_unknown(struct function *function, const char *why) {
    /* Any other reason hides less than a recursion does. */
    if (why && (!function->unknown || strstr(why, "recursive"))) function->unknown = why;
}

static size_t worst_of_callee(struct functions all, struct function *caller,
                              const struct fact *call) {
    struct function *callee = callee_of(all, call);
    if (!callee) {
        note_unknown(caller, *call->name == '-'
                                 ? driver_format("'%s' calls through a pointer", call->function)
                                 : driver_format("'%s' is not in these files", call->name));
        return 0;
    }
    if (callee->progress == OPEN) {
        note_unknown(caller, driver_format("'%s' is recursive", call->name));
        return 0;
    }
    find_worst(all, callee);
    note_unknown(caller, callee->unknown);
    return callee->worst;
}

/* It takes all of a function's objects, scopes and generators to be alive at once. */
static void find_worst(struct functions all, struct function *function) {
    if (function->progress != UNSEEN) return;
    function->progress = OPEN;
    size_t deepest = 0;
    size_t held = function->pooled;
    for (const struct fact *fact = function->first; fact < function->end; fact++) {
        bool calls = fact_is(fact, "await generator");
        size_t size = fact->size + (calls ? worst_of_callee(all, function, fact) : 0);
        if (fact_is(fact, "scope generator")) held += size;
        if (fact_is(fact, SITES) && size > deepest) deepest = size;
    }
    function->worst = held + deepest;
    function->progress = DONE;
}

static void print_part(const struct fact *part) {
    const char *name = *part->name == '-' ? "(temporary)" : part->name;
    if (fact_is(part, OBJECTS)) printf("  %8zu  %s, pooled\n", part->size, name);
    else printf("  %8zu  %s%s\n", part->size, fact_is(part, "pointer") ? "address of " : "", name);
}

static void print_function(const struct function *function) {
    const struct fact *first = function->first;
    const struct fact *site = function->largest;
    printf("%s:%u: %s: frame %zu bytes", first->file, first->line, first->function,
           frame_size(function));
    if (site) printf(" at line %u", site->line);
    if (function->pooled) printf(", pooled %zu bytes", function->pooled);
    putchar('\n');
    size_t rest = frame_size(function);
    for (const struct fact *part = site ? site + 1 : function->end;
         part < function->end && fact_is(part, "variable pointer"); part++) {
        print_part(part);
        rest -= part->size;
    }
    if (rest) printf("  %8zu  (header and padding)\n", rest);
    for (const struct fact *part = first; part < function->end; part++)
        if (fact_is(part, OBJECTS)) print_part(part);
}

static void print_worst(const struct function *function) {
    printf("  %8zu  %s", function->worst, function->first->function);
    if (function->unknown) printf(", or more: %s", function->unknown);
    putchar('\n');
}

void report_frames(const struct facts *facts) {
    if (!facts) return;
    struct functions all = group(facts->items, facts->items + facts->count);
    for (const struct function *each = all.items; each < all.items + all.count; each++)
        if (!is_coax(each)) print_function(each);

    puts("\nWorst case per task, in bytes of frames, pooled objects, scopes and generators:");
    for (struct function *each = all.items; each < all.items + all.count; each++) {
        for (const struct fact *fact = each->first; fact < each->end; fact++) {
            struct function *callee = fact_is(fact, "spawn task") ? callee_of(all, fact) : NULL;
            if (callee) callee->is_task = true;
        }
    }
    for (struct function *each = all.items; each < all.items + all.count; each++) {
        find_worst(all, each);
        if (each->is_task && !is_coax(each)) print_worst(each);
    }
    fflush(stdout);
}

const char *program_to_report(const struct command *command) {
    if (command->argument_count != 2 || !command_last(command, "--report-frames")) return NULL;
    for (size_t i = 0; i < command->argument_count; i++)
        if (command->arguments[i].kind == ARGUMENT_OTHER_INPUT) return command->arguments[i].path;
    return NULL;
}

int report_program(const char *path) {
    struct facts facts = read_records(path);
    if (!facts.count)
        driver_fail("'%s' has no section .coax_frames: it is not a bare-metal program that uses "
                    "coax, or the section was discarded",
                    path);
    report_frames(&facts);
    report_arena(&facts);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
