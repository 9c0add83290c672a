# The launcher of coax_add_arena, which is given a link command after "--". It links once to learn
# what the program holds, from its section .coax_frames, and again with an arena of that size.

cmake_policy(VERSION 3.21)

set(link "")
set(previous "")
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(i RANGE ${last})
    string(REPLACE ";" "\\;" word "${CMAKE_ARGV${i}}")
    if(previous STREQUAL "-o")
        set(program "${word}")
    elseif((link OR previous STREQUAL "--") AND NOT word STREQUAL "-o")
        list(APPEND link "${word}")
    endif()
    set(previous "${word}")
endforeach()

# In assembly, which suits the program whatever options its C was compiled with.
function(write_arena size)
    file(WRITE "${STEM}.arena.s" "\
.global coax_arena, coax_arena_size
.bss
.balign 8
coax_arena: .space ${size}
.size coax_arena, . - coax_arena
.section .rodata
.balign 4
coax_arena_size: .dc.a ${size}
")
endfunction()

# The second link repeats any warnings.
write_arena(8)
execute_process(COMMAND ${link} "${STEM}.arena.s" -o "${STEM}.trial"
    RESULT_VARIABLE failed OUTPUT_VARIABLE messages ERROR_VARIABLE messages)
if(failed)
    message("${messages}")
    message(FATAL_ERROR "The link failed.")
endif()
execute_process(COMMAND "${COAXCC}" --report-frames "${STEM}.trial"
    OUTPUT_FILE "${STEM}.frames" COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE "${STEM}.trial")

file(READ "${STEM}.frames" report)
if(NOT report MATCHES "\nArena: ([0-9]+) bytes([^\n]*)")
    message(FATAL_ERROR "${program} uses no arena, so it needs no coax_add_arena.")
endif()
set(size "${CMAKE_MATCH_1}")
if(NOT "${EXTRA}" STREQUAL "")
    math(EXPR size "${size} + ${EXTRA}")
elseif(CMAKE_MATCH_2)
    message(FATAL_ERROR "The arena needs ${size} bytes${CMAKE_MATCH_2}. "
        "See ${STEM}.frames, and tell coax_add_arena how much more with EXTRA.")
endif()

write_arena(${size})
execute_process(COMMAND ${link} "${STEM}.arena.s" -o "${program}" COMMAND_ERROR_IS_FATAL ANY)
