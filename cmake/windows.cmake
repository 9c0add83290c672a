# What the library is made of on Windows. docs/windows.md says what is left out.

string(JOIN | left_out linux_[a-z_]+ io/file/[a-z_]+ io/hosting io/net/udp io/process io/signals io/watch)
list(FILTER COAX_LIBRARY_SOURCES EXCLUDE REGEX "/(${left_out})\\.c$")
file(GLOB COAX_SYSTEM_SOURCES CONFIGURE_DEPENDS src/windows/*.c src/dns/pool.c src/debug/testing/sweep.c)
list(APPEND COAX_LIBRARY_SOURCES ${COAX_SYSTEM_SOURCES})

set(headers "${PROJECT_SOURCE_DIR}/src/windows/include")
set(COAX_LIBRARY_OPTIONS "-iquote${headers}" "-include${headers}/posix.h")
# gcc checks formats against msvcrt's printf, though mingw-w64's own is linked.
add_compile_options(-Wno-format)

# A program needs no DLL beside it.
set(COAX_LINK_FLAGS -static -lpthread -lws2_32 -liphlpapi)

set(COAX_WINDOWS_PROGRAMS bench/echo examples/echo examples/proxy)
