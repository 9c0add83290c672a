/* Inline assembly. An asm goto may have cleanups to run on its way, or its label may have been
 * renamed while its template still has the old name. So it jumps to labels of its own:
 *
 *     asm goto (... : out);   =>   { __label__ out;
 *                                    asm goto (... : out); goto after;
 *                                    out: goto via; }
 *                                  via: run the cleanups, and go to the real out;
 *                                  after:; */
#include "translator/lowering.h"

static bool is_label(const struct token *token) {
    return token->symbol && token->symbol->kind == SYMBOL_LABEL;
}

static void lower_asm_goto(struct lowering *l, struct node *node, struct token *first_label) {
    VECTOR(struct label *) detours = {0};
    struct label *after = new_label(l, "after", NULL);
    generate(l, "{\n");
    for (const struct token *token = first_label; token < node->last; token++) {
        if (!is_label(token)) continue;
        generate(l, "__label__ $s;\n", token->name->text);
        vector_push(l->arena, &detours, new_label(l, "detour", token));
    }
    copy_part(l, node, node->first, first_label - 1);
    for (struct token *token = first_label; token <= node->last; token++) copy_as(l, token, NULL);
    for (size_t i = 0; i < detours.count; i++) flow_branch(l, detours.items[i]);
    generate_goto(l, after);
    for (size_t i = 0; i < detours.count; i++)
        generate(l, "$s: goto $l;\n", detours.items[i]->position->name->text, detours.items[i]);
    generate(l, "}\n");
    for (size_t i = 0; i < detours.count; i++) {
        generate_label(l, detours.items[i]);
        leave_to(l, label_of(l, detours.items[i]->position->symbol));
    }
    generate_label(l, after);
}

void lower_asm(struct lowering *l, struct node *node) {
    struct token *first_label = NULL;
    for (struct token *token = node->last; token > node->first && token->kind != TOKEN_COLON;
         token--)
        if (is_label(token)) first_label = token;
    hoist(l, node);
    if (first_label) lower_asm_goto(l, node, first_label);
    else copy_part(l, node, node->first, node->last);
}
