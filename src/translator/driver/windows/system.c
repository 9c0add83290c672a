/* Names are in the system's code page, as they are for the compiler. A child's id is its handle. */
#include "translator/driver/system.h"

#include "translator/driver/interrupt.h"

#include <errno.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { PATH_SIZE = 32768, NAME_TRIES = 100 };

/* A command line has 32,767 characters, and quoting can triple a short word. */
const size_t system_argument_bytes_max = 10000;

const char system_separators[] = "/\\:";
const char system_program_suffix[] = ".exe";

static int last_error(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND: return ENOENT;
    case ERROR_ACCESS_DENIED: return EACCES;
    case ERROR_BAD_EXE_FORMAT: return ENOEXEC;
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_DISK_FULL: return ENOSPC;
    default: return EIO;
    }
}

/* The C library's rule: backslashes are special only before a quotation mark. Quoting every word
 * also keeps the child from expanding wildcards. Returns the end. */
static char *quote(char *to, const char *word) {
    *to++ = '"';
    for (size_t backslashes = 0;; word++) {
        if (*word == '"' || !*word) {
            size_t escapes = backslashes + (*word == '"');
            to = (char *)memset(to, '\\', escapes) + escapes;
        }
        if (!*word) break;
        backslashes = *word == '\\' ? backslashes + 1 : 0;
        *to++ = *word;
    }
    *to++ = '"';
    return to;
}

static char *join(const struct words *line) {
    size_t size = 1;
    for (size_t i = 0; i < line->count; i++) size += 2 * strlen(line->items[i]) + sizeof "\"\"";
    char *text = driver_allocate(size);
    char *end = text;
    for (size_t i = 0; i < line->count; i++) {
        if (i) *end++ = ' ';
        end = quote(end, line->items[i]);
    }
    return text;
}

/* Returns a copy that a child inherits, or NULL if the file is not open. */
static HANDLE lend(FILE *file) {
    HANDLE process = GetCurrentProcess();
    HANDLE own = (HANDLE)_get_osfhandle(_fileno(file));
    HANDLE copy = NULL;
    if ((intptr_t)own > 0)
        DuplicateHandle(process, own, process, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
    return copy;
}

int system_start(pid_t *child, const struct words *line, struct redirections redirections) {
    FILE *in = redirections.in_path ? fopen(redirections.in_path, "rbN") : stdin;
    if (!in) return errno;
    STARTUPINFOA startup = {
        .cb = sizeof startup,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdInput = lend(in),
        .hStdOutput = lend(redirections.out ? redirections.out : stdout),
        .hStdError = lend(redirections.errors ? redirections.errors : stderr),
    };
    PROCESS_INFORMATION started;
    int error =
        CreateProcessA(NULL, join(line), NULL, NULL, TRUE, 0, NULL, NULL, &startup, &started)
            ? 0
            : last_error();
    CloseHandle(startup.hStdInput);
    CloseHandle(startup.hStdOutput);
    CloseHandle(startup.hStdError);
    if (in != stdin) fclose(in);
    if (error) return error;
    CloseHandle(started.hThread);
    *child = (pid_t)started.hProcess;
    return 0;
}

static DWORD wait_for(pid_t child) {
    DWORD status = EXIT_FAILURE;
    WaitForSingleObject((HANDLE)child, INFINITE);
    GetExitCodeProcess((HANDLE)child, &status);
    return status;
}

int system_finish(pid_t child, const char *name) {
    DWORD status = wait_for(child);
    leftovers_replace_child(interrupt_hold(), child, 0);
    interrupt_release();
    CloseHandle((HANDLE)child);
    if (status == CONTROL_C_EXIT) exit((int)status);
    if (status >= ERROR_SEVERITY_WARNING)
        driver_fail("'%s' was stopped by exception %#lx", name, status);
    return (int)status;
}

int system_hand_over(const struct words *line) {
    pid_t child = 0;
    int error = system_start(&child, line, (struct redirections){0});
    if (!error) exit((int)wait_for(child));
    return error;
}

void system_set_variable(const char *name, const char *value) {
    _putenv_s(name, value ? value : "");
}

char *system_own_path(void) {
    char *path = driver_allocate(PATH_SIZE);
    if (!GetModuleFileNameA(NULL, path, PATH_SIZE)) {
        errno = last_error();
        return NULL;
    }
    for (char *at = path; *at; at = CharNextA(at))
        if (*at == '\\') *at = '/';
    return path;
}

const char *system_make_temporary_directory(void) {
    char parent[MAX_PATH + 1] = "";
    GetTempPathA(sizeof parent, parent);
    for (int tries = 0; tries < NAME_TRIES; tries++) {
        const char *path = driver_format("%scoaxcc-%lu-%lu", parent, GetCurrentProcessId(),
                                         GetTickCount() + tries);
        if (CreateDirectoryA(path, NULL)) {
            system_set_variable("TMP", path);
            return path;
        }
        errno = last_error();
    }
    return NULL;
}

FILE *system_create_file(const char *path) { return fopen(path, "wbN"); }

static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *out) {
    HANDLE file = CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) return false;
    bool is_known = GetFileInformationByHandle(file, out);
    CloseHandle(file);
    return is_known;
}

bool system_is_same_file(const char *path, const char *other) {
    BY_HANDLE_FILE_INFORMATION one;
    BY_HANDLE_FILE_INFORMATION two;
    return identify(path, &one) && identify(other, &two) &&
           one.dwVolumeSerialNumber == two.dwVolumeSerialNumber &&
           one.nFileIndexHigh == two.nFileIndexHigh && one.nFileIndexLow == two.nFileIndexLow;
}
