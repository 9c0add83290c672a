# The step of coax_add_arena that runs before a link: from the frame report to STEM.arena.o.

cmake_policy(VERSION 3.21)
include("${STEM}.arena.cmake")
list(FILTER compiler EXCLUDE REGEX "^$")
execute_process(COMMAND "${COAXCC}" --launch ${compiler} -w --report-frames -fsyntax-only ${sources} ${library}
    OUTPUT_FILE "${STEM}.frames" COMMAND_ERROR_IS_FATAL ANY)
file(READ "${STEM}.frames" report)
string(REGEX MATCH "\nArena: ([0-9]+) bytes([^\n]*)" line "${report}")
set(size "${CMAKE_MATCH_1}")
if(NOT "${EXTRA}" STREQUAL "")
    math(EXPR size "${size} + ${EXTRA}")
elseif(CMAKE_MATCH_2)
    message(FATAL_ERROR "The arena needs ${size} bytes${CMAKE_MATCH_2}. "
        "See ${STEM}.frames, and tell coax_add_arena how much more with EXTRA.")
endif()

file(WRITE "${STEM}.arena.c" "#include <coax/board.h>
__attribute__((aligned(8))) char coax_arena[${size}];
const size_t coax_arena_size = sizeof coax_arena;
")
execute_process(COMMAND ${compiler} -c "${STEM}.arena.c" -o "${STEM}.arena.o" COMMAND_ERROR_IS_FATAL ANY)
