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
