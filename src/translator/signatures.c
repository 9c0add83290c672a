/* The hidden parameters of async functions and generators, wherever a type is written:
 *
 *     co_async int (*handler)(int)     =>  int (*handler)(int, coax__context *)
 *     co_generator int count(void)     =>  int count(coax__generator *, coax__context *)
 *
 * They come last, so that attributes and messages that count parameters keep their meaning. */
#include "translator/diagnostics.h"
#include "translator/parser.h"

/* A call that suspends returns early, with no real result, and changes the context. */
static const char false_promises[] = "pure const noreturn Noreturn returns_nonnull malloc "
                                     "alloc_size alloc_align assume_aligned unsequenced "
                                     "reproducible";

void add_hidden_parameters(struct parser *p, struct signature *signature, bool is_definition) {
    bool is_first = !signature->parameters.count;
    if (is_first) drop_tokens(signature->open_paren + 1, signature->close_paren - 1);
    const char *self = is_definition ? "coax__generator *coax__self, " : "coax__generator *, ";
    signature->close_paren->replacement = arena_format(
        p->arena, "%s%s%s)", is_first ? "" : ", ", signature->style & CALL_GENERATOR ? self : "",
        is_definition ? "__attribute__((__unused__)) coax__context *coax__cx" : "coax__context *");
}

static unsigned requested_style(const struct specifiers *specifiers) {
    return (specifiers->async_keyword ? CALL_ASYNC : 0U) |
           (specifiers->generator_keyword ? CALL_GENERATOR : 0U);
}

static const struct type *innermost_function(const struct type *type) {
    while (type && type->kind != TYPE_FUNCTION) type = type->base;
    return type;
}

static void set_style(struct parser *p, struct signature *signature, unsigned style,
                      const struct token *keyword) {
    signature->style = style;
    const char *name = spelling_of(p->unit, keyword);
    if (signature->ellipsis) {
        report_error(p->unit, signature->ellipsis, "a %s function cannot take '...'", name);
        report_note(p->unit, keyword,
                    "pass an array or a struct, or format the text in a plain "
                    "function first");
    }
    if (signature->is_old_style) {
        report_error(p->unit, signature->open_paren + 1,
                     "a %s function cannot have an old-style (K&R) definition", name);
        report_note(p->unit, signature->open_paren, "put each parameter's type in the parentheses");
    }
    add_hidden_parameters(p, signature, false);
}

void apply_call_style(struct parser *p, const struct specifiers *specifiers,
                      struct declarator *declarator) {
    if (p->error_at) return;
    unsigned style = requested_style(specifiers);
    const struct token *keyword =
        specifiers->async_keyword ? specifiers->async_keyword : specifiers->generator_keyword;
    const struct type *function = innermost_function(declarator->type);
    if (style && declarator->signature) {
        set_style(p, declarator->signature, style, keyword);
    } else if (style && (!function || function->u.signature->style != style)) {
        report_error(p->unit, keyword, "%s needs a function's parameter list in this declaration",
                     spelling_of(p->unit, keyword));
        report_note(p->unit, keyword, "%s",
                    function ? "put it on the typedef that has the list" : "remove it");
    }

    if (!function || function->u.signature->style == CALL_PLAIN) return;
    for (const struct attribute *each = declarator->attributes; each; each = each->next)
        if (is_one_of(each->name, false_promises)) drop_tokens(each->first, each->last);
}

/* Inside sizeof or typeof only the type counts, so these need no lowering and work anywhere. */
void erase_unevaluated(struct parser *p, struct node *node) {
    switch (node->kind) {
    case NODE_CALL:
        node->last->replacement =
            arena_format(p->arena, "%s%s)", node->first_child->next ? ", " : "",
                         call_style_of(node) & CALL_GENERATOR ? "0, 0" : "0");
        break;
    case NODE_TASK:
    case NODE_THIS_SCOPE:
        drop_tokens(node->first, node->last);
        node->first->replacement =
            node->kind == NODE_TASK ? "((coax_task *)0)" : "((coax_scope *)0)";
        break;
    case NODE_BEGIN:
        node->first->replacement = "((__typeof__";
        node->last->replacement =
            call_style_of(ungrouped(node->u.operand)) & CALL_ASYNC ? ")(*)[2])0)" : ")(*)[1])0)";
        break;
    case NODE_DEFER: node->first->replacement = "while (0)"; break;
    case NODE_OFFLOAD: node->first->replacement = ""; break;
    case NODE_SCOPE: node->first->replacement = node->u.scope.argument ? "if" : ""; break;
    case NODE_GENERATOR_LOOP:
        node->first->replacement = "";
        node->first[node->u.loop.propagates].replacement = "for";
        node->u.loop.init->last->replacement = "=";
        if (node->u.loop.step) node->u.loop.step->first[-1].replacement = ";";
        node->u.loop.body->first[-1].replacement = node->u.loop.step ? ";)" : ";;)";
        break;
    default: node->first->replacement = "";
    }
}
