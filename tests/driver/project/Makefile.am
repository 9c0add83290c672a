bin_PROGRAMS = program
program_SOURCES = main.c answer.c twice.c answer.h
