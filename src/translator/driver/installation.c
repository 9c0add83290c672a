#include "installation.h"

#include "system.h"

#include <errno.h>
#include <string.h>

static const char *installed_path(const char *name) {
    static char *prefix;
    if (!prefix) {
        prefix = system_own_path();
        if (!prefix) driver_fail("cannot tell where coaxcc is installed: %s", strerror(errno));
        for (int level = 0; level < 2; level++) {
            char *slash = strrchr(prefix, '/');
            if (slash) *slash = '\0';
        }
    }
    return driver_format("%s/%s", prefix, name);
}

void installation_add_headers(struct words *words) {
    const char *directory = installed_path("include");
    /* Naming this one would put it ahead of the compiler's own headers. */
    if (strcmp(directory, "/usr/include") != 0) WORDS_ADD(words, "-isystem", directory);
}

/* The file lists what the library needs, other clients included. */
static const char *needs_path(const char *library) {
    return installed_path(driver_format("lib/coax/%s.link", library));
}

static bool is_client(const char *library) {
    return library && file_is_regular(needs_path(library));
}

bool installation_has_client(const struct argument *argument) {
    return is_client(command_library(argument));
}

static void add_client(const char *library, struct words *words) {
    WORDS_ADD(words, "-Xlinker", installed_path(driver_format("lib/lib%s.a", library)));
    struct words needs = {0};
    words_split(&needs, file_read(needs_path(library)).bytes);
    for (size_t i = 0; i < needs.count; i++) {
        const char *need = needs.items[i];
        if (strncmp(need, "-l", 2) == 0 && is_client(need + 2)) add_client(need + 2, words);
        else words_add(words, need);
    }
}

/* They come last and as a group, so that the order of the user's flags does not matter. */
static void add_clients(const struct command *command, struct words *words) {
    struct words clients = {0};
    for (size_t i = 0; i < command->argument_count; i++) {
        const char *library = command_library(&command->arguments[i]);
        if (is_client(library)) add_client(library, &clients);
    }
    if (!clients.count) return;
    words_add(words, "-Wl,--start-group");
    words_extend(words, clients.items, clients.count);
    words_add(words, "-Wl,--end-group");
}

void installation_add_runtime(const struct command *command, struct words *words) {
    if (command_last(command, "-r")) return;
    add_clients(command, words);
    WORDS_ADD(words, "-Xlinker", installed_path("lib/libcoax.a"));
    /* The program and each shared library carry the parts of the runtime that they use. Exported,
     * and not bound early even under -Bsymbolic, all copies resolve to the first one loaded. */
    words_add(words, "-Wl,--export-dynamic-symbol=coax_*");
    if (command_last(command, "-nostdlib -nodefaultlibs")) return;
    words_add(words, "-Wl,--push-state,--as-needed");
    words_split(words, file_read(installed_path("lib/coax/runtime.flags")).bytes);
    words_add(words, "-Wl,--pop-state");
}
