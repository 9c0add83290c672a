# What the library is made of on Linux, besides the portable sources.

include(cmake/liburing.cmake)
include(cmake/cares.cmake)
include(cmake/backtrace.cmake)

file(GLOB_RECURSE COAX_SYSTEM_SOURCES CONFIGURE_DEPENDS src/platform/linux_*.c src/backend/*.c src/debug/*.c)
list(APPEND COAX_SYSTEM_SOURCES "${COAX_LOOKUP_SOURCE}")
if(NOT COAX__HAS_URING IN_LIST COAX_DEFINITIONS)
    list(FILTER COAX_SYSTEM_SOURCES EXCLUDE REGEX "/src/backend/uring/")
endif()
list(APPEND COAX_LIBRARY_SOURCES ${COAX_SYSTEM_SOURCES})

# Position-independent for shared libraries, at no cost to programs.
set(COAX_LIBRARY_OPTIONS -fno-semantic-interposition -ftls-model=initial-exec)
