/* Lowering a function: its way in, and its way out. */
#include "translator/lowering.h"

const char *placeholder_result(const struct function *function) {
    if (function->result->kind == TYPE_VOID) return "";
    if (is_scalar(function->result)) return " 0";
    return function->result->kind == TYPE_RECORD ? " (coax__result){}" : " (coax__result){0}";
}

static void return_now(struct lowering *l, struct symbol *value) {
    const char *placeholder = placeholder_result(l->function);
    if (l->self && value)
        generate(l, "$r->status = (int)$r;\nreturn$s;\n", l->self, value, placeholder);
    else if (l->self) generate(l, "$r->status = 0;\nreturn$s;\n", l->self, placeholder);
    else if (value) generate(l, "return $r;\n", value);
    else generate(l, "return$s;\n", placeholder);
    flow_jump(l, NULL);
}

void finish_return(struct lowering *l) {
    l->returns_late = true;
    return_now(l, l->result);
}

void return_status(struct lowering *l, struct symbol *status) {
    if (!has_cleanup_before(l, NULL)) {
        return_now(l, status);
        return;
    }
    if (status) generate(l, "$w = $r;\n", l->result, status);
    else generate(l, "$w = 0;\n", l->result);
    leave_to(l, NULL);
}

/* The entry site is both the depth check and the way co_task captures arguments. Every cycle of
 * calls passes through a function that has one: a cycle of direct calls among static functions has
 * a callee that is not yet defined where it is called, and any other reaches one that is visible
 * from outside or whose address is taken. */
static bool needs_entry_site(const struct function *function) {
    const struct symbol *symbol = function->symbol;
    return !symbol->is_static || symbol->may_close_cycle ||
           symbol->harmless_mentions != symbol->name->occurrences;
}

/* A parameter that lives elsewhere reaches the entry site as a plain copy. */
static struct symbol *receive_parameter(struct lowering *l, struct symbol *parameter) {
    if (parameter->type->is_variably_modified && !l->region->variably_modified)
        l->region->variably_modified = parameter;
    if (!parameter->declared_spelling) {
        track(l, parameter, &l->region->extent);
        return NULL;
    }
    if (is_plain_record(parameter)) return as_declared(l, parameter); /* which saves a copy */
    struct symbol *argument = new_temporary(l, "argument", value_type(l->arena, parameter->type));
    generate(l, "__auto_type $w = $s$s;\n", argument, parameter->is_erased ? "(void *)" : "",
             parameter->declared_spelling);
    return argument;
}

static void settle_parameter(struct lowering *l, struct symbol *parameter,
                             struct symbol *argument) {
    note_event(l, argument, EVENT_USE);
    track(l, parameter, &l->region->extent);
    if (!parameter->is_erased) {
        move_to_storage(l, parameter, argument->spelling);
        return;
    }
    evaluate_bounds(l, parameter);
    if (parameter->storage == STORAGE_NATIVE) generate(l, "void *$w = $n;\n", parameter, argument);
    else move_to_storage(l, parameter, argument->spelling);
}

static void lower_entry(struct lowering *l) {
    const struct signature *signature = l->function->signature;
    size_t count = signature->parameters.count;
    struct symbol **arguments = arena_allocate(l->arena, count * sizeof(struct symbol *));
    for (size_t i = 0; i < count; i++)
        if (signature->parameters.items[i].symbol)
            arguments[i] = receive_parameter(l, signature->parameters.items[i].symbol);

    if (l->self) {
        generate(l, "$r->step.$s = $s__coax_step;\n", l->self,
                 is_async(l->function) ? "async" : "plain", l->function->name->name->text);
        generate_site(l, SITE_GENERATOR, NULL);
        stop_if_asked(l);
    } else if (needs_entry_site(l->function)) {
        generate(l, "if (__builtin_expect(coax__too_deep(coax__cx), 0)) ");
        generate_site(l, SITE_ENTRY, NULL);
    }

    for (size_t i = 0; i < count; i++)
        if (signature->parameters.items[i].symbol && arguments[i])
            settle_parameter(l, signature->parameters.items[i].symbol, arguments[i]);
}

static void declare_hidden_state(struct lowering *l) {
    const struct function *function = l->function;
    const struct type *returned = is_generator(function) ? &type_int : function->result;
    if (returned->kind != TYPE_VOID)
        l->result = new_hidden_variable(l, returned, "returned", &l->returns_late);
    if (!is_generator(function)) return;
    l->self = new_temporary(l, "self", &type_pointer);
    l->self->spelling = "coax__self";
}

/* A function may be lowered twice, and the second time starts afresh. */
static void forget_hoisting(struct node *node) {
    node->is_hoisted = false;
    for_each_child (child, node) forget_hoisting(child);
}

void lower_function(struct unit *unit, struct function *function) {
    struct lowering *l = arena_new(&unit->arena, struct lowering);
    *l = (struct lowering){
        .unit = unit, .arena = &unit->arena, .function = function, .at = function->name};
    l->out = function->lowered = arena_new(l->arena, struct lowered);
    for (size_t i = 0; i < function->locals.count; i++) function->locals.items[i]->variable = NULL;
    forget_hoisting(function->body);
    flow_split(l);
    l->block->is_reachable = true;

    /* The parameters' region. It has no slots, since nothing can jump past a parameter. */
    struct node *owner = arena_new(l->arena, struct node);
    *owner =
        (struct node){.kind = NODE_BLOCK, .first = function->first, .last = function->body->last};
    struct region *region = open_region(l, owner, false);
    declare_hidden_state(l);
    generate_fact(l, function->symbol->is_static ? "static" : "extern", "",
                  function->result->kind == TYPE_VOID ? "0" : "sizeof(coax__result)", NULL);
    bool is_main = is_one_of(function->name->name->text, "main") && is_async(function);
    if (is_main) {
        generate_fact(l, "task", "main", "sizeof(coax__strand)", NULL);
        generate_fact(l, "ending", "", "2 * sizeof(coax__word)", NULL);
    }
    if (can_suspend(function)) lower_entry(l);
    lower_block(l, function->body, NULL);
    if (l->self || is_main) return_status(l, NULL);
    close_region(l, region);
    l->whole.last = l->block->index;
    function->symbol->cannot_recur = !l->out->may_recur;
}
