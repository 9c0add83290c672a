/* Read before each file of the translator when it is built for fuzzing. */
#ifndef HOOKS_H
#define HOOKS_H

/* Diagnostics read the file that a linemarker names, and an input can name any. */
#define fopen open_input_again

/* Replaced by exact_arena.c. */
#pragma weak arena_allocate
#pragma weak arena_free

#endif
