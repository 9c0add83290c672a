#ifndef COAX_DRIVER_DWARF_REFERENCES_H
#define COAX_DRIVER_DWARF_REFERENCES_H

#include <stdbool.h>
#include <stddef.h>

struct bytes {
    unsigned char *start;
    size_t size;
};

struct dwarf {
    struct bytes info, abbreviations;
};

/* Little-endian. */
size_t read_number(const unsigned char *at, size_t size);
void write_number(unsigned char *at, size_t size, size_t value);

/* Turns each typedef on POOLED_TYPE_LINE into a reference, and replaces both sections with longer
 * copies. Returns false if there is none, or the unit has a form that is not known here. */
bool make_references(struct dwarf *dwarf);

#endif
