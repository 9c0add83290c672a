/* co_offload { body }  =>  SITE_OFFLOAD; { { body } SITE_HOMECOMING; }
 *
 * A pool thread resumes the first site and the home thread the second. That one is a region's
 * cleanup, so every way out of the body passes it, after the body's own defers. */
#include "translator/lowering.h"

/* A slot is filled at its first use, from the pool of the thread that uses it. */
static void fill_outer_slots(struct lowering *l, const struct node *body) {
    for (const struct token *token = body->first; token <= body->last; token++) {
        struct symbol *symbol = token->symbol;
        if (symbol && symbol->storage == STORAGE_SLOT && symbol->token < body->first)
            generate(l, "(void)&$r;\n", symbol);
    }
}

void lower_offload(struct lowering *l, struct node *node) {
    struct region *region = open_region(l, node, true);
    fill_outer_slots(l, node->u.operand);
    generate_site(l, SITE_OFFLOAD, NULL);
    add_cleanup(l, (struct cleanup){.kind = CLEANUP_OFFLOAD, .node = node});
    lower_block(l, node->u.operand, NULL);
    l->at = node->last;
    close_region(l, region);
}

void come_home(struct lowering *l) {
    struct symbol *error = new_temporary(l, "errno", &type_int);
    generate(l, "int $n;\n", error);
    generate_site(l, SITE_HOMECOMING, error);
    generate(l, "coax__set_errno($r);\n", error);
}
