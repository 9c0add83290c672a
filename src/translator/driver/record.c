#include "record.h"

#include <errno.h>
#include <string.h>

/* A record is this, the facts and a NUL. */
static const char heading[] = "coax-record\n";

/* As numbers, which need no quoting in C or in assembly. */
static void write_bytes(FILE *out, const char *text) {
    fprintf(out, "\".byte %d", (unsigned char)*text);
    while (*++text) fprintf(out, ",%d", (unsigned char)*text);
    fputs("\\n\"\n", out);
}

void record_facts(const struct source *source) {
    if (source->command->goal > GOAL_ASSEMBLY) return;
    if (!strstr(source->preprocessed.bytes, "coax__record_this_file")) return;
    struct fact unread = {
        .kind = "unread", .function = "-", .name = "-", .file = source->input->path, .line = 1};
    struct facts facts = {0};
    /* Some asm compiles only when optimised, and that must not stop the build. */
    if (measure(*source, &facts).status) facts = (struct facts){&unread, 1};

    FILE *out = fopen(source->translated_path, "ab");
    if (!out) driver_fail("%s: %s", source->translated_path, strerror(errno));
    fputs("\n__asm__(\".pushsection .coax_frames, \\\"\\\"\\n\"\n", out);
    write_bytes(out, heading);
    for (size_t i = 0; i < facts.count; i++) {
        facts.items[i].file = path_base(facts.items[i].file); /* for reproducible builds */
        write_bytes(out, format_fact(&facts.items[i]));
    }
    fputs("\".byte 0\\n.popsection\");\n", out);
    file_close(out, source->translated_path);
}

struct facts read_records(const char *program_path) {
    struct file_text program = file_read(program_path);
    struct facts facts = {0};
    for (const char *at = program.bytes; at < program.bytes + program.size; at += strlen(at) + 1) {
        const char *record = strstr(at, heading);
        if (record) parse_facts(record, &facts);
    }
    return facts;
}
