#ifndef COAX_RUNTIME_SCOPE_H
#define COAX_RUNTIME_SCOPE_H

#include <coax/abi.h>

/* As the root of a tree of scopes. */
void coax__init_scope(coax_scope *scope, int kind, coax__queue *queue);

/* Lists a root with its loop, for as long as it may have tasks, so that debugging can find them. */
struct coax__loop;
void coax__add_root(struct coax__loop *loop, coax_scope *root);
void coax__remove_root(struct coax__loop *loop, coax_scope *root);

/* coax_cancel with -ECANCELED or -ETIMEDOUT as the cause. */
void coax__cancel_scope(coax_scope *root, int cause);

/* The scope's own deadline has come. */
void coax__expire_scope(coax_scope *scope);

#endif
