#include "installation.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *installed_path(const char *name) {
    static char prefix[PATH_MAX];
    static bool known;
    if (!known) {
        if (!realpath("/proc/self/exe", prefix))
            driver_fail("cannot tell where coaxcc is installed: %s", strerror(errno));
        for (int level = 0; level < 2; level++) {
            char *slash = strrchr(prefix, '/');
            if (slash) *slash = '\0';
        }
        known = true;
    }
    return driver_format("%s/%s", prefix, name);
}

void installation_add_headers(struct words *words) {
    const char *directory = installed_path("include");
    /* Naming this one would put it ahead of the compiler's own headers. */
    if (strcmp(directory, "/usr/include") != 0) WORDS_ADD(words, "-isystem", directory);
}

void installation_add_runtime(const struct command *command, struct words *words) {
    if (command_last(command, "-r")) return;
    WORDS_ADD(words, "-Xlinker", installed_path("lib/libcoax.a"));
    /* The program and each shared library carry the parts of the runtime that they use. Exported,
     * and not bound early even under -Bsymbolic, all copies resolve to the first one loaded. */
    words_add(words, "-Wl,--export-dynamic-symbol=coax_*");
    if (command_last(command, "-nostdlib -nodefaultlibs")) return;
    words_add(words, "-Wl,--push-state,--as-needed");
    words_split(words, COAX_LINK_FLAGS);
    words_add(words, "-Wl,--pop-state");
}
