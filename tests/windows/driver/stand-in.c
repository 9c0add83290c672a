/* Stands in for gcc.exe. It logs its arguments and does what the files in its working folder say:
 * -E prints preprocessed.txt, with CRLF as gcc.exe does, and -c copies its input to its output. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static void print_file(const char *path, FILE *to) {
    FILE *from = fopen(path, "rb");
    if (!from) exit(EXIT_FAILURE);
    for (int byte; (byte = fgetc(from)) != EOF;) fputc(byte, to);
    fclose(from);
}

static int position_of(const char *word, char **argv) {
    for (int i = 1; argv[i]; i++)
        if (strcmp(argv[i], word) == 0) return i;
    return 0;
}

/* Two may be running, so each has a file. */
static void log_arguments(char **argv) {
    char path[MAX_PATH];
    FILE *log = GetTempFileNameA(".", "run", 0, path) ? fopen(path, "wb") : NULL;
    if (!log) exit(EXIT_FAILURE);
    for (int i = 1; argv[i]; i++) {
        if (argv[i][0] == '@') print_file(argv[i] + 1, log);
        else fputs(argv[i], log);
        fputc('\0', log);
    }
    fclose(log);
}

int main(int argc, char **argv) {
    (void)argc;
    log_arguments(argv);
    if (position_of("-fail", argv)) {
        fputs("the compiler's own message\n", stderr);
        return 3;
    }
    if (position_of("-E", argv)) print_file("preprocessed.txt", stdout);
    int input = position_of("-c", argv);
    return input && !CopyFileA(argv[input + 1], argv[position_of("-o", argv) + 1], FALSE);
}
