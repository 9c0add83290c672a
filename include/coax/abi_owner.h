/* Objects that belong to one thread remember the first that used them. Nothing here is API. */
#ifndef COAX_ABI_OWNER_H
#define COAX_ABI_OWNER_H

#include <coax/keywords.h>

/* The owner's context, or NULL. It is written once, so only a misuse can race with a plain read. */
typedef const coax__context *coax__owner;

/* Makes the calling thread the owner if there is none. If another is, aborts with a message that
 * begins with `what`. */
void coax__check_owner(coax__owner *owner, const char *what);

#endif
