/* The names that cc would give to what it writes for one input. Where coaxcc splits a run in two,
 * it has to spell them out. */
#ifndef COAX_DRIVER_OUTPUTS_H
#define COAX_DRIVER_OUTPUTS_H

#include "command.h"

/* "d/a.c" gives "a". */
const char *outputs_stem(const struct argument *input);

/* The object or assembly file: a temporary one if it is only to be linked; NULL if none. */
const char *outputs_product(const struct command *command, const struct argument *input);

/* Where -save-temps keeps the preprocessed text, or NULL. */
const char *outputs_saved_text(const struct command *command, const struct argument *input);

void outputs_name_dependencies(const struct command *command, struct words *words);

/* Coverage notes, split debug information and the like, which would follow a temporary object. */
void outputs_name_side_files(const struct command *command, const struct argument *input,
                             struct words *words);

#endif
