/* The functions of library.c, which is built as a shared library. */
#ifndef LIBRARY_H
#define LIBRARY_H

#include <coax.h>

co_async uint64_t library_value(uint64_t i, int yields);
co_async uint64_t library_timed_value(uint64_t i, int yields);

#endif
