/* From a code address to functions and lines, by the line tables that coaxcc always asks for. */
#define _GNU_SOURCE
#include "debug/crash/crash.h"

#include <link.h>
#include <string.h>

struct lookup {
    coax__place_visitor *visit;
    void *data;
    struct coax__place bare; /* for an address without a line */
    bool has_line, is_done;
};

#ifdef COAX__HAS_BACKTRACE
/* backtrace.h is among gcc's own headers, where clang does not look. The library allocates with
 * mmap, for use in handlers. */
struct backtrace_state;
typedef void on_error(void *data, const char *message, int error);
struct backtrace_state *backtrace_create_state(const char *path, int threaded, on_error *failed,
                                               void *data);
int backtrace_pcinfo(struct backtrace_state *state, uintptr_t address,
                     int (*found)(void *, uintptr_t, const char *, int, const char *),
                     on_error *failed, void *data);
int backtrace_syminfo(struct backtrace_state *state, uintptr_t address,
                      void (*found)(void *, uintptr_t, const char *, uintptr_t, uintptr_t),
                      on_error *failed, void *data);

static void ignore_error(void *data, const char *message, int error) {
    (void)data, (void)message, (void)error;
}

static void on_symbol(void *data, uintptr_t address, const char *name, uintptr_t start,
                      uintptr_t size) {
    (void)address, (void)start, (void)size;
    ((struct lookup *)data)->bare.function = name;
}

static int on_line(void *data, uintptr_t address, const char *file, int line, const char *name) {
    (void)address;
    struct lookup *lookup = data;
    if (!file) return 0;
    lookup->has_line = true;
    const char *symbol = lookup->bare.function;
    struct coax__place place = {
        .function = name ? name : symbol, .file = file, .line = (unsigned)line};
    place.is_split_off = coax__belongs_to(symbol, name) && strstr(symbol, ".part.");
    return lookup->is_done = lookup->visit(lookup->data, place);
}

static void look_up(struct lookup *lookup, uintptr_t address) {
    static struct backtrace_state *state;
    if (!state) state = backtrace_create_state(NULL, 0, ignore_error, NULL);
    if (!state) return;
    backtrace_syminfo(state, address, on_symbol, ignore_error, lookup);
    backtrace_pcinfo(state, address, on_line, ignore_error, lookup);
}
#else
static void look_up(struct lookup *lookup, uintptr_t address) { (void)lookup, (void)address; }
#endif

static int find_module(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    struct coax__place *place = data;
    uintptr_t offset = place->offset - module->dlpi_addr;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz) continue;
        place->file = *module->dlpi_name ? module->dlpi_name : program_invocation_name;
        place->offset = offset;
        return 1;
    }
    return 0;
}

bool coax__visit_places(uintptr_t address, coax__place_visitor *visit, void *data) {
    struct lookup lookup = {.visit = visit, .data = data, .bare = {.file = "", .offset = address}};
    look_up(&lookup, address);
    if (lookup.has_line) return lookup.is_done;
    dl_iterate_phdr(find_module, &lookup.bare);
    return visit(data, lookup.bare);
}
