#ifndef COAX_RUNTIME_SCOPE_H
#define COAX_RUNTIME_SCOPE_H

#include <coax/abi.h>

/* The scope's own deadline has come. */
void coax__expire_scope(coax_scope *scope);

#endif
