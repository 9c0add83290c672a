/* The default handler, for a program that forgot coax_use_arena. */
#include "support.h"

int main(void) { return coax_run(co_task(coax_sleep(1))); }
