/* A library with no async function. The build names MAKER. */
#include <coax.h>

void *MAKER(void) { return coax_channel_new(int, 512); }
