/* Adding pieces to the new body: generated text, and the user's tokens, respelled. */
#include "translator/diagnostics.h"
#include "translator/lowering.h"

#include <string.h>

static void add_piece(struct lowering *l, struct piece piece) {
    piece.only_if = l->only_if;
    vector_push(l->arena, &l->out->body, piece);
}

static void add_text(struct lowering *l, const char *text) {
    if (*text) add_piece(l, (struct piece){.kind = PIECE_GENERATED, .text = text, .token = l->at});
}

const char *slot_address(struct lowering *l, const struct symbol *symbol, const char *model) {
    note_event(l, &symbol->slots->table, EVENT_USE);
    return arena_format(
        l->arena, "coax__in_slot(coax__cx, &%s, %u, %u, sizeof(%s), __alignof__(%s))",
        symbol->slots->table.spelling, symbol->slots->count, symbol->slot_index, model, model);
}

/* The expression that stands for the object. */
static const char *object_spelling(struct lowering *l, const struct symbol *symbol) {
    const char *model = model_of(symbol);
    switch (symbol->storage) {
    case STORAGE_STABLE: return arena_format(l->arena, "(*%s)", symbol->spelling);
    case STORAGE_SLOT:
        return arena_format(l->arena, "(*(__typeof__(%s) *)%s)", model,
                            slot_address(l, symbol, model));
    default: return symbol->spelling;
    }
}

/* Returns the symbol that $w names. */
static struct symbol *add_argument(struct lowering *l, char code, va_list *arguments) {
    if (code == 's') {
        add_text(l, va_arg(*arguments, const char *));
    } else if (code == 'u') {
        add_text(l, arena_format(l->arena, "%u", va_arg(*arguments, unsigned)));
    } else if (code == 'e') {
        copy_expression(l, va_arg(*arguments, struct node *));
    } else if (code == 'l') {
        struct label *label = va_arg(*arguments, struct label *);
        label->is_used = true;
        add_text(l, label->spelling);
    } else {
        struct symbol *symbol = va_arg(*arguments, struct symbol *);
        add_text(l, code == 'r' ? object_spelling(l, symbol) : symbol->spelling);
        if (code == 'r') note_event(l, symbol, EVENT_USE);
        if (code == 'w') return symbol;
    }
    return NULL;
}

static void add_formatted(struct lowering *l, const char *format, va_list *arguments) {
    struct symbol *written = NULL; /* takes effect after the reads that follow it in the text */
    for (const char *mark; (mark = strchr(format, '$')); format = mark + 2) {
        add_text(l, arena_copy(l->arena, format, (size_t)(mark - format)));
        struct symbol *symbol = add_argument(l, mark[1], arguments);
        if (symbol) written = symbol;
    }
    add_text(l, format);
    if (written) note_event(l, written, EVENT_DEFINITION);
}

void generate(struct lowering *l, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(l, format, &arguments);
    va_end(arguments);
}

void generate_if(struct lowering *l, const bool *only_if, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    l->only_if = only_if;
    add_formatted(l, format, &arguments);
    l->only_if = NULL;
    va_end(arguments);
}

void generate_goto(struct lowering *l, struct label *label) {
    generate(l, "goto $l;\n", label);
    flow_jump(l, label);
}

void generate_label(struct lowering *l, struct label *label) {
    generate_if(l, &label->is_used, "\n$s:;\n", label->spelling);
    flow_place(l, label);
}

static void refuse_variably_modified(struct lowering *l) {
    const struct symbol *symbol = l->region->variably_modified;
    if (!symbol) return;
    if (symbol->kind == SYMBOL_VARIABLE && symbol->type->kind == TYPE_ARRAY) {
        report_error(l->unit, symbol->token,
                     "the variable-length array '%s' would have to outlive a suspension",
                     symbol->name->text);
        report_note(
            l->unit, l->at,
            "it is in scope here: give it a fixed size, use malloc and 'co_defer free(...)', "
            "or end its block earlier");
    } else {
        report_error(l->unit, symbol->token,
                     "the variable-length array type of '%s' would have to outlive a suspension",
                     symbol->name->text);
        report_note(l->unit, l->at,
                    "it is in scope here: use a pointer to the elements, or end its block earlier");
    }
    for (struct region *region = l->region; region; region = region->outer)
        if (region->variably_modified == symbol) region->variably_modified = NULL;
}

struct site *add_site(struct lowering *l, enum site_kind kind, struct symbol *result) {
    refuse_variably_modified(l);
    struct site *site = arena_new(l->arena, struct site);
    *site = (struct site){
        .kind = kind, .state = (unsigned)l->out->sites.count, .token = l->at, .result = result};
    vector_push(l->arena, &l->out->sites, site);
    add_piece(l, (struct piece){.kind = PIECE_SITE, .site = site, .token = l->at});
    l->out->names_itself = true;
    return site;
}

struct site *generate_site(struct lowering *l, enum site_kind kind, struct symbol *result) {
    bool evicts = evict_before_site(l);
    struct site *site = add_site(l, kind, result);
    if (evicts) rebase_after_site(l);
    l->block->site = site;
    flow_split(l);
    if (result) note_event(l, result, EVENT_DEFINITION);
    /* A generator that yields gets this again as an argument. */
    if (l->self && (kind == SITE_YIELD || kind == SITE_GENERATOR))
        note_event(l, l->self, EVENT_DEFINITION);
    return site;
}

const char *direct_callee(const struct node *call) {
    const struct symbol *callee = named_symbol(call->u.call.callee);
    return callee && callee->kind == SYMBOL_FUNCTION ? callee->name->text : "";
}

void generate_fact(struct lowering *l, const char *kind, const char *name, const char *size,
                   const char *object) {
    if (l->unit->options->states_facts)
        add_text(l, fact_text(l->unit, l->function, l->at, kind, name, size, object));
}

struct site *generate_await(struct lowering *l, struct symbol *result, const struct node *call) {
    const struct symbol *callee = call ? named_symbol(call->u.call.callee) : NULL;
    l->out->may_recur |= !callee || !callee->cannot_recur;
    generate(l, ";\nif (__builtin_expect(!!coax__cx->cursor, 0)) ");
    struct site *site = generate_site(l, SITE_AWAIT, result);
    if (call) site->callee = direct_callee(call);
    return site;
}

void copy_as(struct lowering *l, struct token *token, const char *text) {
    add_piece(l, (struct piece){.kind = PIECE_TOKEN, .text = text, .token = token});
}

void copy_directives(struct lowering *l, struct token *token) {
    if (token->directives) add_piece(l, (struct piece){.kind = PIECE_DIRECTIVES, .token = token});
}

/* Where only its type matters, or a const is assigned and the compiler should say so, the user's
 * own declaration stands in for the object. */
static const char *mention(struct lowering *l, const struct token *token) {
    struct symbol *symbol = token->symbol;
    if (token == symbol->token) return declared_spelling(symbol);
    bool is_read = !token->is_unevaluated || symbol->is_erased; /* sizeof *rows reads it */
    if (!is_read || (token->is_written && symbol->storage == STORAGE_COPY))
        return symbol->is_declared_as_type
                   ? arena_format(l->arena, "(*(%s *)0)", symbol->declared_spelling)
                   : declared_spelling(symbol);
    note_event(l, symbol, EVENT_USE);
    if (token->escapes) note_event(l, symbol, EVENT_ESCAPE);
    const char *object = object_spelling(l, symbol);
    return symbol->is_erased ? restore_type(l, symbol, object) : object;
}

void copy_tokens(struct lowering *l, struct token *first, const struct token *last) {
    for (struct token *token = first; token <= last; token++) {
        const char *text = NULL; /* the token's own, or its replacement */
        if (token->kind == TOKEN_FUNCTION_NAME && can_suspend(l->function)) {
            /* One object for every copy of the body, which is not always under the user's name. */
            text = arena_format(l->arena, "%s__coax_name", l->function->name->name->text);
            l->out->names_itself = true;
        } else if (token->symbol && !token->replacement) {
            text = mention(l, token);
        }
        copy_as(l, token, text);
    }
}

void copy_part(struct lowering *l, struct node *node, struct token *first,
               const struct token *last) {
    for_each_child (child, node) {
        if (child->first > last) break;
        if (child->first < first) continue;
        copy_tokens(l, first, child->first - 1);
        copy_expression(l, child);
        first = child->last + 1;
    }
    copy_tokens(l, first, last);
}
