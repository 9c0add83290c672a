# The whole build when there is no operating system: coaxcc, the library and coax_add_arena.

enable_language(ASM)

file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
set(COAXCC "${PROJECT_BINARY_DIR}/bin/coaxcc")
set(COAX_LINK_LINE "")
include(cmake/coaxcc.cmake)
include(cmake/coax-translate.cmake)

set(src "${PROJECT_SOURCE_DIR}/src")
file(GLOB sources CONFIGURE_DEPENDS src/runtime/*.c src/sync/*.c src/*/bare/*.c)
# bare/arena.c stands for the first three.
list(FILTER sources EXCLUDE REGEX "/runtime/(memory|pool|static_arena|remote|spin)\\.c$")

# What nearly every program links is compiled as one unit, to have one copy of each inline function.
set(core ${sources})
list(FILTER core INCLUDE REGEX "/(runtime|bare)/[a-z_]+\\.c$")
list(FILTER core EXCLUDE REGEX "/(convert|errors|generator|stepping|waitlist|waker)\\.c$")
list(REMOVE_ITEM sources ${core})
list(TRANSFORM core REPLACE "^.*/src/(.*)$" "#include \"\\1\"\n")
string(JOIN "" text ${core})
file(CONFIGURE OUTPUT core.c CONTENT "${text}")
list(APPEND sources "${PROJECT_BINARY_DIR}/core.c")

add_library(coax STATIC ${sources} src/platform/bare/cortex_m.S)
add_library(coax::coax ALIAS coax)
target_include_directories(coax PUBLIC include PRIVATE src)
target_compile_options(coax PRIVATE -Wall -Wextra -Os -ffreestanding
    -ffunction-sections -fdata-sections "-fmacro-prefix-map=${src}/runtime/=")
target_link_options(coax INTERFACE LINKER:--gc-sections)
set_target_properties(coax PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
coax_translate(coax)

# coax_add_arena(TARGET [EXTRA BYTES]): gives a program coax_arena, of the size that the frame report
# finds for all that is linked, plus EXTRA. The report is left in TARGET.frames.
function(coax_add_arena target)
    cmake_parse_arguments(PARSE_ARGV 1 arena "" EXTRA "")
    get_property(coaxcc GLOBAL PROPERTY COAX_COAXCC)
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}")
    foreach(language C CXX)
        get_property(launcher TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER)
        set_property(TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER
            "${CMAKE_COMMAND}" "-DSTEM=${stem}" "-DEXTRA=${arena_EXTRA}" "-DCOAXCC=${coaxcc}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/link-with-arena.cmake" -- ${launcher})
    endforeach()
    set_property(TARGET ${target} APPEND PROPERTY ADDITIONAL_CLEAN_FILES
        "${stem}.frames" "${stem}.arena.s")
endfunction()
