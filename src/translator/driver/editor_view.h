/* Where the editor view's messages cannot be trusted, and those about the translated text can. */
#ifndef COAX_DRIVER_EDITOR_VIEW_H
#define COAX_DRIVER_EDITOR_VIEW_H

#include "stages.h"

/* The options for compiling the view. `evidence` is what the translated text drew. */
struct words view_options(const struct source *source, struct outcome evidence);

bool view_is_blind(const struct source *source, struct outcome compiled, struct outcome view);
bool mixes_async_and_plain(struct outcome compiled, struct outcome view);

#endif
