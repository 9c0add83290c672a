/* The pipeline. */
#define _GNU_SOURCE
#include "translator/diagnostics.h"

#include <string.h>

bool needs_translation(const char *text, size_t size) {
    static const char marker[] = "coax__translate_this_file";
    return memmem(text, size, marker, strlen(marker)) != NULL;
}

static bool needs_lowering(const struct function *function) {
    return can_suspend(function) || (function->body->effects & USES_COAX);
}

static void check(struct unit *unit) {
    for (size_t i = 0; i < unit->declarations.count; i++)
        check_constructs(unit, NULL, unit->declarations.items[i]);
    for (size_t i = 0; i < unit->functions.count; i++) {
        const struct function *function = unit->functions.items[i];
        check_definition(unit, function);
        check_constructs(unit, function, function->body);
        if (needs_lowering(function)) check_jumps(unit, function);
    }
}

/* Where an object lives depends on the flow of the lowered function, and changes how it is lowered.
 * So a function in which anything has to move is lowered twice. */
static void lower(struct unit *unit, struct function *function) {
    unsigned errors = unit->error_count;
    rename_hiding_symbols(unit, function);
    if (can_suspend(function)) {
        erase_variable_types(unit, function);
        mark_escapes(function);
    }
    choose_tuning(unit, function);
    lower_function(unit, function);
    find_live_variables(unit, function);
    if (unit->error_count != errors || !choose_storage(unit, function)) return;
    lower_function(unit, function);
    find_live_variables(unit, function);
}

enum translate_result translate(const char *text, size_t size,
                                const struct translate_options *options, FILE *out,
                                FILE *diagnostics) {
    struct unit unit = {.options = options, .size = size};
    unit.text = arena_copy(&unit.arena, text, size);
    lex(&unit);
    parse_unit(&unit);
    check(&unit);
    bool is_checked = !unit.error_count;
    for (size_t i = 0; is_checked && i < unit.functions.count; i++)
        if (needs_lowering(unit.functions.items[i])) lower(&unit, unit.functions.items[i]);
    if (!unit.error_count) emit_unit(&unit, out);
    if (!unit.error_count && options->states_facts) state_calls(&unit, out);
    print_messages(&unit, diagnostics);
    arena_free(&unit.arena);
    if (!unit.error_count) return TRANSLATE_OK;
    return unit.has_bad_c ? TRANSLATE_BAD_C : TRANSLATE_MISUSE;
}
