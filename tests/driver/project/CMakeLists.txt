cmake_minimum_required(VERSION 3.16)
project(answer C)

include(CheckIncludeFile)
check_include_file(coax.h HAVE_COAX_H)
if(NOT HAVE_COAX_H)
    message(FATAL_ERROR "coax.h was not found")
endif()

add_library(answer SHARED answer.c twice.c)
add_executable(program main.c)
target_link_libraries(program answer)
target_precompile_headers(program PRIVATE <coax.h> <stdio.h>)
