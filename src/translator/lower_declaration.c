/* Declarations. One that needs anything done is split into one for each declarator. An object that
 * cannot stay on the stack keeps the user's declaration, under another name, as the model of the
 * real one, so types and initializers never have to be taken apart:
 *
 *     char text[] = "hi";   =>   char text__declared[] = "hi";
 *                                __typeof__(text__declared) *text = coax__take(...);
 *                                memcpy(text, &text__declared, sizeof *text);
 *
 * after which `text` is spelled (*text). */
#include "translator/diagnostics.h"
#include "translator/lowering.h"

static bool is_declarator(const struct node *node) {
    return node->kind == NODE_DECLARATOR && node->u.declarator.symbol;
}

static bool is_variably_modified(const struct symbol *symbol) {
    return symbol->type->is_variably_modified && symbol->kind != SYMBOL_FUNCTION;
}

bool is_simple_declaration(const struct node *declaration) {
    if (needs_hoisting(declaration)) return false;
    for_each_child (child, declaration) {
        if (!is_declarator(child)) continue;
        const struct symbol *symbol = child->u.declarator.symbol;
        if (symbol->storage != STORAGE_NATIVE || symbol->cleanup || symbol->is_erased ||
            is_variably_modified(symbol))
            return false;
    }
    return true;
}

/* Returns the type of the pointer to a pooled object, which the driver shows as a reference. */
static const char *pointer_type(struct lowering *l, const char *model) {
    if (!l->unit->options->for_debugger) return arena_format(l->arena, "__typeof__(%s) *", model);
    struct token *at = l->at;
    l->at = arena_new(l->arena, struct token);
    *l->at = (struct token){.file = at->file, .line = POOLED_TYPE_LINE};
    const char *name = arena_format(l->arena, "coax__pooled_%u ", ++l->next_id);
    generate(l, "typedef __typeof__($s) *$s;\n", model, name);
    l->at = at;
    return name;
}

/* An object in a slot has no variable, so it is given one to be looked at. */
static void name_slot(struct lowering *l, struct symbol *symbol) {
    if (!symbol->name || l->slot_aliases.count == LONG_LIVED_MAX) return;
    const char *type = pointer_type(l, model_of(symbol));
    struct symbol *alias = symbol->slot_alias = new_temporary(l, "alias", &type_pointer);
    alias->spelling = arena_format(l->arena, "%s__coax_0", symbol->spelling);
    alias->variable->is_kept = true;
    vector_push(l->arena, &l->slot_aliases, symbol);
    generate(l, "$s$w = (void *)&$r;\n", type, alias, symbol);
}

void name_skipped_slots(struct lowering *l, const struct node *label) {
    for (size_t i = 0; i < l->slot_aliases.count; i++) {
        struct symbol *symbol = l->slot_aliases.items[i];
        if (symbol->block && symbol->token < label->first && covers(symbol->block, label->first))
            generate(l, "$w = (void *)&$r;\n", symbol->slot_alias, symbol);
    }
}

void move_to_storage(struct lowering *l, struct symbol *symbol, const char *source) {
    const char *model = model_of(symbol);
    if (symbol->storage == STORAGE_COPY) {
        generate(l, "__auto_type $w = $s;\n", symbol, source ? source : model);
        return;
    }
    if (symbol->storage != STORAGE_NATIVE)
        generate_fact(l, symbol->storage == STORAGE_SLOT ? "slot" : "pooled",
                      symbol->name ? symbol->name->text : "", NULL, model);
    if (symbol->storage == STORAGE_SLOT && l->unit->options->keeps_locals) name_slot(l, symbol);
    if (symbol->storage == STORAGE_STABLE) {
        generate(l, "$s$w = coax__take$s(coax__cx, sizeof($s), __alignof__($s));\n",
                 pointer_type(l, model), symbol, pool_suffix(l), model, model);
        add_cleanup(l, (struct cleanup){.kind = CLEANUP_STORAGE, .symbol = symbol});
    }
    if (source)
        generate(l, "__builtin_memcpy((void *)&$r, (const void *)&$s, sizeof $s);\n", symbol,
                 source, source);
}

static bool is_reentered(const struct lowering *l, const struct symbol *symbol) {
    return l->region->last_goto && l->region->last_goto > symbol->token;
}

static void track_variable(struct lowering *l, struct symbol *symbol) {
    if (!symbol->is_automatic || symbol->storage == STORAGE_SLOT) return;
    track(l, symbol, &l->region->extent);
    symbol->variable->is_reentered = is_reentered(l, symbol);
    if (symbol->variable->is_reentered && symbol->storage == STORAGE_NATIVE)
        symbol->variable->first_block = l->region->extent.first;
}

/* No jump may enter the scope of a variably modified name, not even ours to the block's exit; and a
 * jump back over a cleanup attribute runs it. So after these, the rest of the block is a region. */
static void open_rest_of_block(struct lowering *l, struct node *declarator) {
    struct symbol *symbol = declarator->u.declarator.symbol;
    bool is_variable = is_variably_modified(symbol);
    if (!is_variable && !(symbol->cleanup && is_reentered(l, symbol))) return;
    struct region *outer = l->region;
    /* A scope waits after this region has ended, when the object must still live. */
    if (outer->scope && is_variable && !outer->variably_modified) outer->variably_modified = symbol;
    if (outer->scope && !is_variable) {
        report_error(l->unit, symbol->token,
                     "a goto goes back over this cleanup in a scope's own block");
        report_note(l->unit, symbol->token, "put it in braces that begin after the label");
    }
    struct region *region = open_region(l, declarator, is_variable && !l->flatten_depth);
    if (declarator->parent->parent->kind != NODE_BLOCK) region->first = outer->first;
    region->last = outer->last;
    if (is_variable && !region->variably_modified) region->variably_modified = symbol;
}

static const char *tag_for(struct lowering *l, const struct specifiers *specifiers) {
    return arena_format(l->arena, "coax__tag_%td", specifiers->tag_keyword - l->unit->tokens);
}

static void copy_tag_definition(struct lowering *l, struct node *declaration) {
    const struct specifiers *specifiers = declaration->u.specifiers;
    struct token *tag = skip_attributes(specifiers->tag_keyword + 1);
    copy_part(l, declaration, specifiers->tag_keyword, tag - 1);
    if (specifiers->is_tagless) generate(l, " $s ", tag_for(l, specifiers));
    copy_part(l, declaration, tag, specifiers->tag_body_last);
}

/* Copies the specifiers for one declarator, referring to a struct or enum that they define. */
static void copy_specifiers(struct lowering *l, struct node *declaration) {
    const struct specifiers *specifiers = declaration->u.specifiers;
    if (!specifiers->last) return;
    if (!specifiers->tag_keyword) {
        copy_part(l, declaration, specifiers->first, specifiers->last);
        return;
    }
    copy_part(l, declaration, specifiers->first, specifiers->tag_keyword);
    if (specifiers->is_tagless) generate(l, " $s ", tag_for(l, specifiers));
    for (struct token *token = specifiers->tag_keyword; token < specifiers->tag_body_first; token++)
        if (token->symbol && token->symbol->kind == SYMBOL_TAG) copy_tokens(l, token, token);
    copy_part(l, declaration, specifiers->tag_body_last + 1, specifiers->last);
}

/* A model that is only a type takes no stack. */
static bool can_be_typedef(const struct node *declarator) {
    const struct symbol *symbol = declarator->u.declarator.symbol;
    const struct specifiers *specifiers = declarator->parent->u.specifiers;
    return symbol->storage >= STORAGE_STABLE && !declarator->u.declarator.attributes &&
           !specifiers->has_alignment && !specifiers->automatic_keyword && specifiers->type &&
           specifiers->first->kind != TOKEN_EXTENSION;
}

static void copy_declarator(struct lowering *l, struct node *declarator, const struct token *last,
                            bool is_type) {
    declarator->u.declarator.symbol->is_declared_as_type = is_type;
    if (is_type) generate(l, "typedef ");
    copy_specifiers(l, declarator->parent);
    copy_part(l, declarator, declarator->first, last);
}

/* T *p = co_await get(sizeof *p);  needs p declared before its initializer is hoisted. */
static void declare_then_initialize(struct lowering *l, struct node *declarator) {
    struct symbol *symbol = declarator->u.declarator.symbol;
    struct node *initializer = declarator->u.declarator.initializer;
    copy_declarator(l, declarator, initializer->first - 2, can_be_typedef(declarator));
    generate(l, ";\n");
    if (symbol->storage == STORAGE_NATIVE) {
        track_variable(l, symbol);
        note_event(l, symbol, EVENT_DEFINITION);
    }
    hoist(l, initializer);
    struct symbol *value = new_temporary(l, "initial", symbol->type);
    generate(l, "__typeof__($s) $w = $e;\n", declared_spelling(symbol), value, initializer);
    if (symbol->storage != STORAGE_NATIVE) track_variable(l, symbol);
    move_to_storage(l, symbol, value->spelling);
}

/* struct big x = co_await f();  =>  struct big x = f(cx);  A temporary would cost a copy. */
static bool can_receive_await(const struct node *declarator) {
    const struct symbol *symbol = declarator->u.declarator.symbol;
    const struct node *initializer = declarator->u.declarator.initializer;
    return initializer && initializer->kind == NODE_AWAIT &&
           initializer->type->kind == TYPE_RECORD && is_plain_record(symbol) &&
           symbol->is_automatic && !symbol->cleanup &&
           !declarator->parent->u.specifiers->automatic_keyword;
}

static void declare_and_await(struct lowering *l, struct node *declarator) {
    struct symbol *symbol = declarator->u.declarator.symbol;
    struct node *initializer = declarator->u.declarator.initializer;
    hoist(l, ungrouped(initializer->u.operand));
    copy_declarator(l, declarator, initializer->first - 1, false);
    await_into(l, initializer, as_declared(l, symbol));
    track_variable(l, symbol);
    if (symbol->storage == STORAGE_NATIVE) note_event(l, symbol, EVENT_DEFINITION);
    else move_to_storage(l, symbol, symbol->declared_spelling);
}

static void declare_and_initialize(struct lowering *l, struct node *declarator,
                                   struct symbol *value) {
    struct symbol *symbol = declarator->u.declarator.symbol;
    bool has_value = value || declarator->u.declarator.initializer;
    hoist(l, declarator);
    open_rest_of_block(l, declarator);
    track_variable(l, symbol);
    copy_declarator(l, declarator, declarator->last, !has_value && can_be_typedef(declarator));
    if (value) generate(l, " = $r", value);
    generate(l, ";\n");
    if (symbol->storage == STORAGE_NATIVE) note_event(l, symbol, EVENT_DEFINITION);
    else move_to_storage(l, symbol, has_value ? symbol->declared_spelling : NULL);
}

static void declare_erased(struct lowering *l, struct node *declarator) {
    struct symbol *symbol = declarator->u.declarator.symbol;
    struct node *initializer = declarator->u.declarator.initializer;
    evaluate_bounds(l, symbol);
    track_variable(l, symbol);
    generate(l, "void *$s = 0;\n", declared_spelling(symbol));
    if (symbol->storage == STORAGE_NATIVE) note_event(l, symbol, EVENT_DEFINITION);
    else move_to_storage(l, symbol, NULL);
    if (!initializer) return;
    hoist(l, initializer);
    bool is_braced = initializer->kind == NODE_INITIALIZER_LIST;
    generate(l, is_braced ? "$r = (void *)(const void *)$e;\n" : "$r = (void *)($e);\n", symbol,
             initializer);
}

static void lower_declarator(struct lowering *l, struct node *declarator, struct symbol *value) {
    struct symbol *symbol = declarator->u.declarator.symbol;
    for (const struct attribute *each = declarator->u.declarator.attributes; each;
         each = each->next)
        if (symbol->cleanup && is_one_of(each->name, "cleanup"))
            drop_tokens(each->first, each->last);

    if (symbol->is_erased) declare_erased(l, declarator);
    else if (symbol->is_initialized_late) declare_then_initialize(l, declarator);
    else if (can_receive_await(declarator)) declare_and_await(l, declarator);
    else declare_and_initialize(l, declarator, value);
    if (symbol->cleanup)
        add_cleanup(l, (struct cleanup){.kind = CLEANUP_ATTRIBUTE, .symbol = symbol});
}

static void copy_simple_declaration(struct lowering *l, struct node *declaration) {
    struct token *next = declaration->first;
    for_each_child (child, declaration) {
        copy_tokens(l, next, child->first - 1);
        if (is_declarator(child)) track_variable(l, child->u.declarator.symbol);
        copy_expression(l, child);
        if (is_declarator(child)) note_event(l, child->u.declarator.symbol, EVENT_DEFINITION);
        next = child->last + 1;
    }
    copy_tokens(l, next, declaration->last);
}

void lower_declaration(struct lowering *l, struct node *declaration, struct symbol *value) {
    if (!value && is_simple_declaration(declaration)) {
        copy_simple_declaration(l, declaration);
        return;
    }
    const struct specifiers *specifiers = declaration->u.specifiers;
    for_each_child (child, declaration)
        if (!is_declarator(child)) hoist(l, child);
    if (specifiers->tag_keyword) {
        copy_tag_definition(l, declaration);
        generate(l, ";\n");
    }
    for_each_child (child, declaration) {
        if (!is_declarator(child)) continue;
        struct symbol *symbol = child->u.declarator.symbol;
        const struct node *initializer = child->u.declarator.initializer;
        symbol->is_initialized_late = needs_hoisting(initializer) && symbol->is_automatic &&
                                      !is_variably_modified(symbol) && !symbol->is_erased &&
                                      is_mentioned(symbol, initializer->first, initializer->last);
        lower_declarator(l, child, value);
    }
}
