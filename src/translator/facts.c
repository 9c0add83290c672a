/* Only the compiler knows sizes, and a cross compiler's output cannot be run. So for a frame report
 * the translation states each fact in an asm, and driver/measure.c reads it from the assembly. */
#include "translator/lowered.h"

#include <string.h>

/* Without the characters that mean something to a string or an asm template. */
static const char *plain_file_name(struct unit *unit, const struct token *at) {
    const char *quoted = at->file->quoted_name;
    char *name = arena_copy(&unit->arena, quoted + 1, strlen(quoted) - 2);
    for (char *odd = name; (odd = strpbrk(odd, "\"\\%{|}")); odd++) *odd = '?';
    return name;
}

const char *fact_text(struct unit *unit, const struct function *function, const struct token *at,
                      const char *kind, const char *name, const char *size, const char *object) {
    struct arena *arena = &unit->arena;
    if (!size) size = arena_format(arena, "sizeof(%s)", object);
    const char *alignment = object ? arena_format(arena, "__alignof__(%s)", object) : "0";
    return arena_format(arena,
                        "__asm__ volatile(\".ascii \\\"coax-fact %u %s %s %s %%0 %%1 %u %s\\\"\" : "
                        ": \"i\"(%s), \"i\"(%s));\n",
                        ++unit->next_id, kind, function->name->name->text, *name ? name : "-",
                        at->line, plain_file_name(unit, at), size, alignment);
}

/* These facts have no size, so they can stand outside functions, lowered or not. */
static void state(struct unit *unit, FILE *out, const struct token *at, const char *kind,
                  const char *function, const char *name) {
    fprintf(out, "\n__asm__(\".ascii \\\"coax-fact %u %s %s %s 0 0 %u %s\\\"\");\n",
            ++unit->next_id, kind, function, name, at->line, plain_file_name(unit, at));
}

static const struct symbol *function_named_by(const struct node *node) {
    const struct symbol *symbol = named_symbol(node);
    return symbol && symbol->kind == SYMBOL_FUNCTION ? symbol : NULL;
}

static bool is_called(const struct node *name) {
    const struct node *user = user_of(name);
    return user->kind == NODE_CALL && ungrouped(user->u.call.callee) == name;
}

/* A list of cases is made afresh each time round a loop, but an array can be filled by one. */
static bool makes_one_case(const struct function *function, const struct node *name) {
    if (!function || !is_async(function) || !is_called(name)) return false;
    const struct node *user = user_of(user_of(name));
    while (user->kind == NODE_CONDITIONAL) user = user_of(user);
    return user->kind == NODE_INITIALIZER_LIST || !may_repeat(function, name, function->body);
}

/* `function` is NULL at file scope. */
static void state_calls_in(struct unit *unit, FILE *out, const struct function *function,
                           const struct node *node) {
    if (node->kind == NODE_UNEVALUATED) return;
    const char *caller = function ? function->name->name->text : "-";
    if (node->kind == NODE_NAME && function_named_by(node)) {
        const char *name = node->first->name->text;
        if (strcmp(name, "coax_on_tick") == 0)
            state(unit, out, node->first, "tick", caller,
                  makes_one_case(function, node) ? "-" : "repeated");
        else if (!starts_with(name, "coax_"))
            state(unit, out, node->first, is_called(node) ? "call" : "address", caller, name);
    } else if (node->kind == NODE_CALL && !function_named_by(node->u.call.callee) &&
               !starts_with(callee_name(node), "__")) { /* built-in functions are not declared */
        state(unit, out, node->first, "call", caller, "-");
    }
    for_each_child (child, node) state_calls_in(unit, out, function, child);
}

void state_calls(struct unit *unit, FILE *out) {
    for (size_t i = 0; i < unit->declarations.count; i++)
        state_calls_in(unit, out, NULL, unit->declarations.items[i]);
    for (size_t i = 0; i < unit->functions.count; i++) {
        const struct function *function = unit->functions.items[i];
        bool is_unused = function->symbol->is_static && function->name->name->occurrences == 1;
        if (!is_unused && !is_part_of_coax(function))
            state_calls_in(unit, out, function, function->body);
    }
}
