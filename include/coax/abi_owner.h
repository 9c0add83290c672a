/* Objects that belong to one thread remember the first that used them. Nothing here is API. */
#ifndef COAX_ABI_OWNER_H
#define COAX_ABI_OWNER_H

#include <coax/keywords.h>

/* The owner's context, or NULL. It is written once, so only a misuse can race with a plain read. */
typedef const coax__context *coax__owner;

/* For a thread that is not the owner: makes it that if there is none, and otherwise aborts with a
 * message that begins with `what`. */
COAX__COLD void coax__adopt(coax__owner *owner, const char *what);

#endif
