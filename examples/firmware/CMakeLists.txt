# Firmware for the MPS2 AN385 board. It is a project of its own, as yours would be:
#
#     cmake -S examples/firmware -B build/firmware --toolchain $PWD/cmake/cortex-m3.cmake
cmake_minimum_required(VERSION 3.21)
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    return()
endif()
project(firmware C ASM)

add_subdirectory(../.. coax)

add_executable(firmware main.c application.c uart.c board.c clock.c libc.c startup.S)
target_link_libraries(firmware PRIVATE coax::coax gcc)
target_compile_options(firmware PRIVATE -Os -g -Wall -Wextra -ffreestanding -ffunction-sections)
target_link_options(firmware PRIVATE -nostdlib -T "${CMAKE_CURRENT_SOURCE_DIR}/mps2.ld")
set_target_properties(firmware PROPERTIES SUFFIX .elf LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/mps2.ld")
coax_add_arena(firmware)
