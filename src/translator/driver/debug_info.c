/* C cannot give two things one name, or give a pointer the look of what it points to. DWARF can:
 *
 *     f__coax_resumed, main__coax_body, x__coax_7   are cut short, to f, main and x;
 *     a typedef on POOLED_TYPE_LINE, of T *         comes to stand for a reference to T.
 *
 * Nothing moves within a section, so relocations and references stay right. */
#include "debug_info.h"

#include "dwarf_references.h"
#include "support.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

/* Where the fields are, in ELF32 and in ELF64. */
static const struct layout {
    size_t word, table_at, count_at, header_size, offset_at;
} layouts[] = {{4, 32, 48, 40, 16}, {8, 40, 60, 64, 24}};

enum { ELF_HEADER_SIZE = 64, TYPE_AT = 16, RELOCATABLE = 1, FLAGS_AT = 8, COMPRESSED = 0x800 };

struct object {
    struct bytes file;
    const struct layout *layout;
};

struct section {
    unsigned char *header;
    struct bytes contents;
};

static struct section section_at(struct object object, size_t index) {
    const struct layout *layout = object.layout;
    unsigned char *file = object.file.start;
    unsigned char *header =
        file + read_number(file + layout->table_at, layout->word) + index * layout->header_size;
    const unsigned char *offset = header + layout->offset_at;
    return (struct section){header,
                            {file + read_number(offset, layout->word),
                             read_number(offset + layout->word, layout->word)}};
}

static struct section find_section(struct object object, const char *name) {
    const unsigned char *counts = object.file.start + object.layout->count_at;
    size_t count = read_number(counts, 2); /* 0 if there are more than it can say */
    for (size_t index = 0; index < count; index++) {
        const char *names = (char *)section_at(object, read_number(counts + 2, 2)).contents.start;
        struct section section = section_at(object, index);
        if (strcmp(names + read_number(section.header, 4), name) == 0 &&
            !(read_number(section.header + FLAGS_AT, 4) & COMPRESSED))
            return section;
    }
    return (struct section){0};
}

static bool cut_names(struct bytes strings) {
    bool has_cut = false;
    for (size_t at = 0; at < strings.size;) {
        char *name = (char *)strings.start + at;
        at += strlen(name) + 1;
        char *mark = strstr(name, "__coax_");
        if (!mark || strpbrk(name, "/.")) continue;
        const char *rest = mark + strlen("__coax_");
        bool is_number = *rest && !rest[strspn(rest, "0123456789_coax")];
        if (!is_number && strcmp(rest, "resumed") != 0 && strcmp(rest, "body") != 0) continue;
        *mark = '\0';
        has_cut = true;
    }
    return has_cut;
}

/* A section that has grown goes to the end of the file. */
static size_t move_section(struct object object, struct section section, struct bytes contents,
                           size_t end) {
    unsigned char *offset = section.header + object.layout->offset_at;
    write_number(offset, object.layout->word, end);
    write_number(offset + object.layout->word, object.layout->word, contents.size);
    return end + contents.size;
}

void debug_info_restore_names(const char *path) {
    if (!file_is_regular(path)) return;
    struct file_text text = file_read(path);
    unsigned char *file = (unsigned char *)text.bytes;
    if (text.size < ELF_HEADER_SIZE || memcmp(file, "\177ELF", 4) != 0 || file[5] != 1 ||
        file[TYPE_AT] != RELOCATABLE)
        return;
    struct object object = {{file, text.size}, &layouts[file[4] == 2]};
    bool has_cut = cut_names(find_section(object, ".debug_str").contents);

    struct section info = find_section(object, ".debug_info");
    struct section abbreviations = find_section(object, ".debug_abbrev");
    struct dwarf dwarf = {info.contents, abbreviations.contents};
    bool has_grown = info.header && abbreviations.header && make_references(&dwarf);
    if (has_grown)
        move_section(object, abbreviations, dwarf.abbreviations,
                     move_section(object, info, dwarf.info, text.size));
    if (!has_cut && !has_grown) return;

    FILE *out = fopen(path, "r+b");
    if (!out) driver_fail("%s: %s", path, strerror(errno));
    fwrite(file, 1, text.size, out);
    if (has_grown) {
        fwrite(dwarf.info.start, 1, dwarf.info.size, out);
        fwrite(dwarf.abbreviations.start, 1, dwarf.abbreviations.size, out);
    }
    file_close(out, path);
}
