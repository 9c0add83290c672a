#include "translator/driver/system.h"

#include "signal_mask.h"
#include "translator/driver/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

/* Linux always allows 128 KiB for arguments and environment together. */
const size_t system_argument_bytes_max = 64 * 1024;

const char system_separators[] = "/";
const char system_program_suffix[] = "";

int system_start(pid_t *child, const struct words *line, struct redirections redirections) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (redirections.out)
        posix_spawn_file_actions_adddup2(&actions, fileno(redirections.out), STDOUT_FILENO);
    if (redirections.errors)
        posix_spawn_file_actions_adddup2(&actions, fileno(redirections.errors), STDERR_FILENO);
    if (redirections.in_path)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, redirections.in_path, O_RDONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, interrupt_original_mask());
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(child, line->items[0], &actions, &attributes,
                             (char *const *)line->items, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

int system_finish(pid_t child, const char *name) {
    /* Reaped only under the lock, so that an interrupt never signals a reused id. */
    siginfo_t ending = {0};
    int failed = waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT);
    leftovers_replace_child(interrupt_hold(), child, 0);
    waitpid(child, NULL, 0);
    interrupt_release();
    if (failed) driver_fail("cannot wait for '%s'", name);
    if (ending.si_code == CLD_EXITED) return ending.si_status;
    if (ending.si_status == SIGINT || ending.si_status == SIGPIPE) exit(128 + ending.si_status);
    driver_fail("'%s' was stopped by a signal: %s", name, strsignal(ending.si_status));
}

int system_hand_over(const struct words *line) {
    execvp(line->items[0], (char *const *)line->items);
    return errno;
}

void system_set_variable(const char *name, const char *value) {
    if (value) setenv(name, value, 1);
    else unsetenv(name);
}

char *system_own_path(void) { return realpath("/proc/self/exe", driver_allocate(PATH_MAX)); }

static const char *make_directory_in(const char *parent) {
    return mkdtemp(driver_format("%s/coaxcc-XXXXXX", parent));
}

const char *system_make_temporary_directory(void) {
    const char *parent = getenv("TMPDIR");
    const char *made = parent && *parent ? make_directory_in(parent) : NULL;
    /* Compilers, too, pass over a TMPDIR that they cannot use. */
    if (!made) made = make_directory_in("/tmp");
    if (made) setenv("TMPDIR", made, 1);
    return made;
}

FILE *system_create_file(const char *path) { return fopen(path, "wbe"); }

bool system_is_same_file(const char *path, const char *other) {
    struct stat one;
    struct stat two;
    return stat(path, &one) == 0 && stat(other, &two) == 0 && one.st_dev == two.st_dev &&
           one.st_ino == two.st_ino;
}
