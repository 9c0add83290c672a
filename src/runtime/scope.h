#ifndef COAX_RUNTIME_SCOPE_H
#define COAX_RUNTIME_SCOPE_H

#include <coax/abi.h>

/* As the root of a tree of scopes. */
void coax__init_scope(coax_scope *scope, int kind, coax__queue *queue);

/* coax_cancel with -ECANCELED or -ETIMEDOUT as the cause. */
void coax__cancel_scope(coax_scope *root, int cause);

/* The scope's own deadline has come. */
void coax__expire_scope(coax_scope *scope);

#endif
