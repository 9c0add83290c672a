/* Walks the one unit of an object file. The new reference types go at its end, and each entry that
 * had a marked typedef for its type is pointed at one of them. */
#include "dwarf_references.h"

#include "support.h"

#include <translator/translate.h>

#include <stdint.h>
#include <string.h>

enum { TAG_REFERENCE = 0x10, TAG_TYPEDEF = 0x16 };
enum { AT_BYTE_SIZE = 0x0b, AT_LINE = 0x3b, AT_TYPE = 0x49 };
enum { FORM_DATA4 = 0x06, FORM_DATA1 = 0x0b, FORM_REF4 = 0x13, FORM_IMPLICIT = 0x21 };
enum { CODES_MAX = 1 << 14, REFERENCE_SIZE = 2 + 1 + 4, TAIL_SIZE = 10 };

/* The size of a value in each form, from 0x00 on: a digit, or 'a' for an address, 'g' for 16, 'l'
 * for LEB128, 's' for a string; 'B', 'H', 'W' or 'L' for a block with such a length. */
static const char form_sizes[] = "?a?HW248sLB11l4l41248l?4L0ll44g480ll812341234";

struct walk {
    struct bytes info;
    const unsigned char **abbreviations; /* by code */
    size_t address_size;
    uint32_t *type_at; /* by an entry's offset: the offset of its DW_AT_type value, or 0 */
    bool *is_marked;   /* the same */
    size_t marked_count;
};

size_t read_number(const unsigned char *at, size_t size) {
    size_t value = 0;
    while (size--) value = value << 8 | at[size];
    return value;
}

void write_number(unsigned char *at, size_t size, size_t value) {
    for (; size--; value >>= 8) *at++ = (unsigned char)value;
}

static size_t take_leb(const unsigned char **at) {
    size_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = *(*at)++;
        if (shift < 32) value |= (size_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
}

/* Returns NULL if the form is not known. */
static const unsigned char *skip_value(const struct walk *walk, const unsigned char *at,
                                       size_t form) {
    int size = form < sizeof form_sizes - 1 ? form_sizes[form] : '?';
    size_t length = size == 'l' || size == 'L' ? take_leb(&at) : 0;
    switch (size) {
    case '?': return NULL;
    case 'a': return at + walk->address_size;
    case 'g': return at + 16;
    case 's': return at + strlen((const char *)at) + 1;
    case 'l': return at;
    case 'L': return at + length;
    case 'B': return at + 1 + *at;
    case 'H': return at + 2 + read_number(at, 2);
    case 'W': return at + 4 + read_number(at, 4);
    default: return at + (size - '0');
    }
}

/* Returns the first code that is free, or 0. */
static size_t index_abbreviations(struct walk *walk, struct bytes table) {
    size_t free_code = 1;
    const unsigned char *at = table.start;
    for (size_t code; (code = take_leb(&at));) {
        if (code + 1 >= CODES_MAX) return 0;
        if (code >= free_code) free_code = code + 1;
        walk->abbreviations[code] = at;
        take_leb(&at);
        at++;
        while (take_leb(&at))
            if (take_leb(&at) == FORM_IMPLICIT) take_leb(&at);
        at++;
    }
    return at == table.start + table.size ? free_code : 0;
}

/* Returns the next entry, or NULL. */
static const unsigned char *read_entry(struct walk *walk, const unsigned char *at) {
    size_t offset = (size_t)(at - walk->info.start);
    size_t code = take_leb(&at);
    if (!code) return at;
    const unsigned char *shape = code < CODES_MAX ? walk->abbreviations[code] : NULL;
    if (!shape) return NULL;
    size_t tag = take_leb(&shape);
    shape++;
    for (size_t attribute; at && (attribute = take_leb(&shape));) {
        size_t form = take_leb(&shape);
        size_t value = form == FORM_IMPLICIT ? take_leb(&shape) : 0;
        if (form == FORM_DATA4) value = read_number(at, 4);
        if (attribute == AT_TYPE && form == FORM_REF4)
            walk->type_at[offset] = (uint32_t)(at - walk->info.start);
        if (attribute == AT_LINE && tag == TAG_TYPEDEF && value == POOLED_TYPE_LINE) {
            walk->is_marked[offset] = true;
            walk->marked_count++;
        }
        at = skip_value(walk, at, form);
    }
    return at;
}

static size_t type_of(const struct walk *walk, size_t entry) {
    size_t at = entry ? walk->type_at[entry] : 0;
    return at ? read_number(walk->info.start + at, 4) : 0;
}

/* Leaves out the zero that ends the section. */
static struct bytes copy_with_room(struct bytes section, size_t room) {
    unsigned char *copy = driver_allocate(section.size + room);
    return (struct bytes){memcpy(copy, section.start, section.size - 1), section.size - 1};
}

static void append(struct bytes *to, size_t size, size_t value) {
    write_number(to->start + to->size, size, value);
    to->size += size;
}

static void append_code(struct bytes *to, size_t code) {
    if (code >= 0x80) append(to, 1, code | 0x80);
    append(to, 1, code >= 0x80 ? code >> 7 : code);
}

static struct bytes add_references(const struct walk *walk, size_t code) {
    struct bytes info = copy_with_room(walk->info, walk->marked_count * REFERENCE_SIZE);
    uint32_t *reference = driver_allocate(walk->info.size * sizeof *reference);
    for (size_t entry = 0; entry < walk->info.size; entry++) {
        size_t type = type_of(walk, entry);
        size_t object = walk->is_marked[type] ? type_of(walk, type_of(walk, type)) : 0;
        if (!object) continue;
        if (!reference[type]) {
            reference[type] = (uint32_t)info.size;
            append_code(&info, code);
            append(&info, 1, walk->address_size);
            append(&info, 4, object);
        }
        write_number(info.start + walk->type_at[entry], 4, reference[type]);
    }
    append(&info, 1, 0);
    write_number(info.start, 4, info.size - 4);
    return info;
}

bool make_references(struct dwarf *dwarf) {
    struct bytes info = dwarf->info;
    if (info.size < 12 || read_number(info.start, 4) != info.size - 4) return false;
    bool is_version_5 = read_number(info.start + 4, 2) >= 5;
    struct walk walk = {
        .info = info,
        .abbreviations = driver_allocate(CODES_MAX * sizeof *walk.abbreviations),
        .address_size = info.start[is_version_5 ? 7 : 10],
        .type_at = driver_allocate(info.size * sizeof *walk.type_at),
        .is_marked = driver_allocate(info.size * sizeof *walk.is_marked),
    };
    size_t code = index_abbreviations(&walk, dwarf->abbreviations);
    const unsigned char *at = info.start + (is_version_5 ? 12 : 11);
    while (code && at && at < info.start + info.size) at = read_entry(&walk, at);
    if (at != info.start + info.size || !walk.marked_count) return false;

    dwarf->info = add_references(&walk, code);
    dwarf->abbreviations = copy_with_room(dwarf->abbreviations, TAIL_SIZE);
    append_code(&dwarf->abbreviations, code);
    static const unsigned char shape[] = {
        TAG_REFERENCE, 0, AT_BYTE_SIZE, FORM_DATA1, AT_TYPE, FORM_REF4, 0, 0, 0};
    for (size_t i = 0; i < sizeof shape; i++) append(&dwarf->abbreviations, 1, shape[i]);
    return true;
}
