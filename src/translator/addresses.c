/* Marks where the address of a variable, literal or temporary may be kept, and where a variable is
 * assigned. Whether an address is still around at a suspension is for liveness.c to say. */
#include "translator/unit.h"

/* What the surrounding expression does with an operand. */
enum use {
    USE_VALUE,    /* reads it; an array gives its address */
    USE_BORROWED, /* reads it, and keeps no address that it gives */
    USE_PLACE,    /* touches the object only in passing */
    USE_WRITTEN,
    USE_ADDRESS,
};

/* The C library keeps none of the pointers that these get. */
static const char borrowers[] =
    "memcmp strlen strnlen strcmp strncmp strcasecmp strncasecmp strspn strcspn printf fprintf "
    "sprintf snprintf sscanf puts fputs fread fwrite atoi atol read write recv send stat fstat "
    "clock_gettime gettimeofday getsockopt setsockopt getsockname getpeername";

/* Nor those that these get, but their result is one of them. */
static const char returning_borrowers[] = "memcpy memmove memset strcpy strncpy strcat";

static void visit(struct node *node, enum use use);

static bool only_borrows(const struct node *call) {
    const struct symbol *callee = named_symbol(call->u.call.callee);
    const char *name = callee_name(call);
    if (starts_with(name, "__builtin_")) name += sizeof "__builtin_" - 1;
    else if (!callee || callee->kind != SYMBOL_FUNCTION || !callee->token->in_system_header)
        return false;
    return is_one_of(name, borrowers) ||
           (is_one_of(name, returning_borrowers) && is_discarded(call));
}

static void visit_children(struct node *node, enum use use) {
    for_each_child (child, node) visit(child, use);
}

/* How an object is used when a part of it is. */
static enum use use_of_whole(enum use use_of_part) {
    return use_of_part == USE_VALUE || use_of_part == USE_BORROWED ? USE_PLACE : use_of_part;
}

static void visit_index(struct node *node, enum use use) {
    struct node *left = node->u.binary.left;
    bool is_part = may_be_array(left->type) || left->type->kind == TYPE_VECTOR;
    visit(left, is_part ? use_of_whole(use) : USE_VALUE);
    visit(node->u.binary.right, USE_VALUE);
}

static void visit(struct node *node, enum use use) {
    if (use == USE_VALUE && may_be_array(node->type) && node->kind != NODE_GROUP) use = USE_ADDRESS;
    enum use passed_on = use == USE_BORROWED ? USE_BORROWED : USE_VALUE;
    switch (node->kind) {
    case NODE_NAME:
        node->first->escapes = use == USE_ADDRESS && !node->is_unevaluated;
        node->first->is_written = use == USE_WRITTEN;
        return;
    case NODE_GROUP:
    case NODE_SELECTION: visit_children(node, use); return;
    case NODE_COMPLEX_PART: visit_children(node, use_of_whole(use)); return;
    case NODE_INDEX: visit_index(node, use); return;
    case NODE_MEMBER:
        visit_children(node, node->u.member.is_arrow ? USE_VALUE : use_of_whole(use));
        return;
    case NODE_ADDRESS: visit_children(node, use == USE_BORROWED ? USE_PLACE : USE_ADDRESS); return;
    case NODE_DEREFERENCE:
        visit_children(node, use == USE_ADDRESS ? USE_VALUE : USE_BORROWED);
        return;
    case NODE_CAST: visit_children(node, passed_on); break;
    case NODE_OPERATION:
        visit_children(node, node->type->kind == TYPE_POINTER ? passed_on : USE_VALUE);
        break;
    case NODE_CALL: visit_children(node, only_borrows(node) ? USE_BORROWED : USE_VALUE); break;
    case NODE_ASSIGN:
    case NODE_UPDATE: {
        bool is_stored_later = spawn_in(node) || user_of(node)->kind == NODE_TASK;
        visit(node->first_child, is_stored_later ? USE_ADDRESS : USE_WRITTEN);
        if (node->first_child->next) visit(node->first_child->next, USE_VALUE);
        break;
    }
    default: visit_children(node, USE_VALUE);
    }
    /* A struct that is a value has an address only through an array in it (C11 6.2.4p8). */
    node->escapes = use == USE_ADDRESS && !node->is_unevaluated &&
                    (node->kind == NODE_COMPOUND_LITERAL || node->type->kind == TYPE_RECORD);
}

void mark_escapes(struct function *function) { visit(function->body, USE_VALUE); }
