#ifndef COAX_DRIVER_DEBUG_INFO_H
#define COAX_DRIVER_DEBUG_INFO_H

/* Edits an object's debug information so that it describes the user's program, not the translation.
 * Anything but a little-endian ELF object with uncompressed DWARF, stays as it is. */
void debug_info_restore_names(const char *path);

#endif
