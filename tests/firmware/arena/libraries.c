/* Channels that are made outside the program's own sources. */
#include "application.h"

void *make_in_archive(void);
void *make_in_objects(void);

co_async int application(void) { return make_in_archive() == make_in_objects(); }
