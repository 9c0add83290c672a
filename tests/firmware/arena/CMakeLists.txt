# Programs that on_board.py runs in exactly the arena that coax_add_arena gives them.
cmake_minimum_required(VERSION 3.21)
project(arenas C ASM)

set(example "${CMAKE_CURRENT_SOURCE_DIR}/../../../examples/firmware")
add_subdirectory(../../.. coax)
add_compile_options(-Os -Wall -Wextra -Werror -ffreestanding -ffunction-sections)

# Large results need more stack than the example has.
file(READ "${example}/mps2.ld" script)
string(REPLACE "LENGTH = 16K" "LENGTH = 64K" script "${script}")
string(REGEX REPLACE "[0-9]+; stack_top" "16K; stack_top" script "${script}")
file(CONFIGURE OUTPUT roomy.ld CONTENT "${script}")
add_link_options(-nostdlib -T "${CMAKE_CURRENT_BINARY_DIR}/roomy.ld")

add_library(board OBJECT main.c
    "${example}/board.c" "${example}/clock.c" "${example}/libc.c" "${example}/startup.S")
target_link_libraries(board PUBLIC coax::coax)

function(add_program name)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE board coax::coax gcc)
    coax_add_arena(${name} ${ARGN})
endfunction()

foreach(name one-task growing-scratch kept-generators selects libraries options)
    add_program(${name})
endforeach()

add_library(archive STATIC channel-maker.c)
add_library(objects OBJECT channel-maker.c)
foreach(library archive objects)
    target_link_libraries(${library} PRIVATE coax::coax)
    target_compile_definitions(${library} PRIVATE MAKER=make_in_${library})
endforeach()
target_link_libraries(libraries PRIVATE $<1:archive> objects)

set_source_files_properties(options.c PROPERTIES COMPILE_DEFINITIONS CAPACITY=512)
target_compile_options(options PRIVATE "SHELL:-D ITEM=int64_t" -flto)

# These have no definite size.
foreach(name goto-loop recursion recursion-by-pointer jobs tick-array optimised-asm)
    add_program(${name} EXTRA 0)
endforeach()
add_executable(refused EXCLUDE_FROM_ALL goto-loop.c)
target_link_libraries(refused PRIVATE board coax::coax gcc)
coax_add_arena(refused)
