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
set_target_properties(coax PROPERTIES COAX_C_SOURCES "${sources}"
    ARCHIVE_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
coax_translate(coax)

# coax_add_arena(TARGET [EXTRA BYTES]): gives a program coax_arena, of the size that the frame report
# finds for its sources, plus EXTRA. The report is left in TARGET.frames.
function(coax_add_arena target)
    cmake_parse_arguments(PARSE_ARGV 1 arena "" EXTRA "")
    get_property(coaxcc GLOBAL PROPERTY COAX_COAXCC)
    string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
    separate_arguments(flags NATIVE_COMMAND "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}}")
    set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
    list(APPEND flags "$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>"
        "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},$<SEMICOLON>-D>>"
        "-I$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")

    # Before each link, because any change to the program may change the size.
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}")
    add_custom_command(TARGET ${target} PRE_LINK
        COMMAND "${CMAKE_COMMAND}" "-DSTEM=${stem}" "-DEXTRA=${arena_EXTRA}" "-DCOAXCC=${coaxcc}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/make-arena.cmake"
        BYPRODUCTS "${stem}.frames" "${stem}.arena.c" "${stem}.arena.o"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
    target_link_options(${target} PRIVATE "${stem}.arena.o")
    file(GENERATE OUTPUT "${stem}.arena.cmake" CONTENT "\
set(compiler [[${CMAKE_C_COMPILER};${flags}]])
set(sources [[$<FILTER:$<TARGET_PROPERTY:${target},SOURCES>,INCLUDE,\\.c$>]])
set(library [[-I$<TARGET_PROPERTY:coax,SOURCE_DIR>/src;$<TARGET_PROPERTY:coax,COAX_C_SOURCES>]])
" CONDITION "$<COMPILE_LANGUAGE:C>")
endfunction()
