# Crash traces name native frames with libbacktrace, which Debian's gcc brings along.
include(CheckLibraryExists)
check_library_exists(backtrace backtrace_pcinfo "" COAX_FOUND_BACKTRACE)
if(COAX_FOUND_BACKTRACE)
    list(APPEND COAX_LINK_FLAGS -lbacktrace)
    list(APPEND COAX_DEFINITIONS COAX__HAS_BACKTRACE)
endif()
