#ifndef COAX_RUNTIME_SCOPE_H
#define COAX_RUNTIME_SCOPE_H

#include <coax/abi.h>

/* As the root of a tree of scopes. */
void coax__init_scope(coax_scope *scope, int kind, coax__queue *queue);

/* The scope's own deadline has come. */
void coax__expire_scope(coax_scope *scope);

#endif
