/* Child processes: posix_spawn to start one, and a pidfd to learn of its end without SIGCHLD. Its
 * id cannot be reused until it is reaped, so until then the id is safe to signal. The leader of a
 * group is reaped only at the close, since the group goes by its id. */
#define _GNU_SOURCE
#include "io/stream/stream.h"
#include "io/system.h"
#include "io/watch.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TERMINATE_TIMEOUT_NS (2 * COAX_SECOND)

enum { STANDARD_COUNT = 3, KILLED_BY = 256, RUNNING = COAX_PENDING };

struct coax_process {
    coax_watch watch;
    pid_t id;
    bool leads_group;
    int result; /* RUNNING, or what coax_process_wait gives */
};

/* By standard descriptor: where its stream goes, and the child's end of its pipe. */
struct plumbing {
    coax_stream **streams[STANDARD_COUNT];
    int own_ends[STANDARD_COUNT], child_ends[STANDARD_COUNT];
};

/* The posix_spawn family returns errno values. */
static int negated(int error) { return -error; }

static int add_pipe(struct plumbing *pipes, posix_spawn_file_actions_t *actions, int target) {
    if (target == STDERR_FILENO && pipes->streams[target] == pipes->streams[STDOUT_FILENO])
        return negated(posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, target));
    int ends[2];
    co_try coax__int_or_errno(pipe2(ends, O_CLOEXEC));
    bool child_reads = target == STDIN_FILENO;
    pipes->own_ends[target] = ends[child_reads];
    pipes->child_ends[target] = ends[!child_reads];
    co_try coax__make_non_blocking(pipes->own_ends[target]);
    return negated(posix_spawn_file_actions_adddup2(actions, pipes->child_ends[target], target));
}

static void finish_plumbing(const struct plumbing *pipes, bool has_started) {
    for (int i = 0; i < STANDARD_COUNT; i++) {
        if (pipes->own_ends[i] < 0) continue;
        close(pipes->child_ends[i]);
        if (has_started) *pipes->streams[i] = coax__new_stream(pipes->own_ends[i], COAX__PIPE);
        else close(pipes->own_ends[i]);
    }
}

static int set_attributes(posix_spawnattr_t *attributes, const coax_process_options *options) {
    sigset_t signals;
    sigemptyset(&signals);
    co_try negated(posix_spawnattr_setsigmask(attributes, &signals));
    sigfillset(&signals);
    co_try negated(posix_spawnattr_setsigdefault(attributes, &signals));
    short flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    if (options->own_group) flags |= POSIX_SPAWN_SETPGROUP;
    return negated(posix_spawnattr_setflags(attributes, flags));
}

static int spawn(pid_t *id, const char *const *argv, const coax_process_options *options,
                 struct plumbing *pipes) {
    posix_spawn_file_actions_t actions;
    co_try negated(posix_spawn_file_actions_init(&actions));
    co_defer posix_spawn_file_actions_destroy(&actions);
    for (int target = 0; target < STANDARD_COUNT; target++)
        if (pipes->streams[target]) co_try add_pipe(pipes, &actions, target);
    if (options->directory)
        co_try negated(posix_spawn_file_actions_addchdir_np(&actions, options->directory));

    posix_spawnattr_t attributes;
    co_try negated(posix_spawnattr_init(&attributes));
    co_defer posix_spawnattr_destroy(&attributes);
    co_try set_attributes(&attributes, options);
    char *const *environment = options->environment ? (char *const *)options->environment : environ;
    return negated(
        posix_spawnp(id, argv[0], &actions, &attributes, (char *const *)argv, environment));
}

static void kill_and_reap(pid_t id, bool leads_group) {
    if (leads_group) kill(-id, SIGKILL);
    kill(id, SIGKILL);
    while (waitpid(id, NULL, 0) < 0 && errno == EINTR) continue;
}

static int start(coax_process **out, const char *const *argv, const coax_process_options *options,
                 struct plumbing *pipes) {
    if (!argv[0]) return -EINVAL;
    co_try coax__start_io();
    pid_t id = 0;
    co_try spawn(&id, argv, options, pipes);
    int descriptor = coax__int_or_errno((int)syscall(SYS_pidfd_open, id, 0));
    if (descriptor < 0) {
        kill_and_reap(id, options->own_group);
        return descriptor;
    }
    *out = coax__new_watch(descriptor, sizeof **out);
    (*out)->id = id;
    (*out)->leads_group = options->own_group;
    (*out)->result = RUNNING;
    return 0;
}

int coax_process_start(coax_process **out, coax_strings argv, const coax_process_options *options) {
    static const coax_process_options inherit_all;
    if (!options) options = &inherit_all;
    struct plumbing pipes = {.streams = {options->input, options->output, options->errors},
                             .own_ends = {-1, -1, -1}};
    *out = NULL;
    for (int i = 0; i < STANDARD_COUNT; i++)
        if (pipes.streams[i]) *pipes.streams[i] = NULL;
    int error = start(out, argv.fixed, options, &pipes);
    finish_plumbing(&pipes, !error);
    return error;
}

int coax_process_id(const coax_process *process) { return process->id; }

int coax_process_signal(coax_process *process, int number) {
    coax__check_loop(&process->watch.handle);
    if (process->leads_group) return coax__int_or_errno(kill(-process->id, number));
    if (process->result != RUNNING) return -ESRCH;
    return coax__int_or_errno(kill(process->id, number));
}

static bool has_ended(coax_process *process) {
    if (process->result != RUNNING) return true;
    siginfo_t end = {0};
    int flags = WEXITED | WNOHANG | (process->leads_group ? WNOWAIT : 0);
    if (waitid(P_PID, (id_t)process->id, &end, flags) < 0) {
        process->result = -errno;
        process->leads_group = false; /* someone else has reaped it */
    } else if (end.si_pid) {
        process->result = end.si_status + (end.si_code == CLD_EXITED ? 0 : KILLED_BY);
    }
    return process->result != RUNNING;
}

co_async int coax_process_wait(coax_process *process) {
    coax__add_user(&process->watch.handle);
    co_defer coax__leave_watch(&process->watch);
    int status = co_await coax__checkpoint(&process->watch.handle);
    while (status >= 0 && !has_ended(process))
        status = co_await coax_watch_wait(&process->watch, COAX_READABLE);
    return status < 0 && !process->watch.handle.closed ? status : process->result;
}

static co_async void signal_and_wait(coax_process *process, int number, int64_t timeout_ns) {
    coax_process_signal(process, number);
    if (has_ended(process)) return;
    co_shield {
        co_timeout (timeout_ns) { co_await coax_process_wait(process); }
    }
}

co_async void coax_process_close(coax_process *process) {
    if (!process) return;
    co_await signal_and_wait(process, SIGTERM, TERMINATE_TIMEOUT_NS);
    co_await signal_and_wait(process, SIGKILL, COAX_NEVER);
    /* It can still be running only if the back end could not wait. */
    if (!has_ended(process) || process->leads_group)
        kill_and_reap(process->id, process->leads_group);
    coax__close_with_descriptor(&process->watch);
}
