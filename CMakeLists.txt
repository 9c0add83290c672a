cmake_minimum_required(VERSION 3.21)
project(coax VERSION 0.1.0 DESCRIPTION "async/await for C" LANGUAGES C)

if(CMAKE_SYSTEM_NAME STREQUAL Generic)
    include(cmake/bare-metal.cmake)
    return()
endif()

set(COAX_SANITIZE OFF CACHE STRING "Build everything with ASan and UBSan (ON) or TSan (thread)")
option(COAX_BUILD_PROGRAMS "Build the examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(COAX_BUILD_TESTS "Define the tests" ${PROJECT_IS_TOP_LEVEL})
option(COAX_INSTALL "Define the install rules and packages" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
add_compile_options(-Wall -Wextra "$<$<CONFIG:>:-O2;-g>")

# What a program that uses libcoax.a must link as well.
set(COAX_LINK_FLAGS -lpthread)
# Lets a program and its shared libraries have one runtime between them.
set(COAX_EXPORT_OPTION --export-dynamic-symbol=coax_*)
# Compile definitions for the library's own sources.
set(COAX_DEFINITIONS "")

file(GLOB COAX_LIBRARY_SOURCES CONFIGURE_DEPENDS
    src/runtime/*.c src/io/*.c src/io/*/*.c src/sync/*.c src/thread/*.c src/dns/connect.c
    src/dns/resolve.c src/platform/hosted_*.c)

# The system's file adjusts the lists above, and sets COAX_LIBRARY_OPTIONS.
include(cmake/packages.cmake)
if(WIN32)
    include(cmake/windows.cmake)
else()
    include(cmake/linux.cmake)
endif()

set(sanitizers -fsanitize=address,undefined)
if(COAX_SANITIZE STREQUAL thread)
    set(sanitizers -fsanitize=thread)
endif()
set(COAX_SANITIZER_FLAGS ${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer)
if(COAX_SANITIZE)
    add_compile_options(${COAX_SANITIZER_FLAGS})
    add_link_options(${COAX_SANITIZER_FLAGS})
    list(APPEND COAX_LINK_FLAGS ${sanitizers})
endif()
list(JOIN COAX_LINK_FLAGS " " COAX_LINK_LINE)

# The build tree is laid out like an installation, which is how coaxcc finds the rest.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
file(CREATE_LINK bin/coaxcc "${PROJECT_BINARY_DIR}/coaxcc" SYMBOLIC)
set(COAXCC "${PROJECT_BINARY_DIR}/bin/coaxcc")

include(cmake/coaxcc.cmake)
include(cmake/coax-translate.cmake)

function(coax_add_library name)
    add_library(${name} STATIC ${ARGN})
    target_include_directories(${name}
        PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include>"
        PRIVATE "${PROJECT_SOURCE_DIR}/src")
    target_compile_options(${name} PRIVATE ${COAX_LIBRARY_OPTIONS})
    set_target_properties(${name} PROPERTIES
        POSITION_INDEPENDENT_CODE ON
        C_VISIBILITY_PRESET default
        ARCHIVE_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
    coax_translate(${name})
endfunction()

function(coax_add_runtime name)
    coax_add_library(${name} ${COAX_LIBRARY_SOURCES})
    target_compile_definitions(${name} PRIVATE ${COAX_DEFINITIONS})
    target_link_libraries(${name} INTERFACE ${COAX_LINK_FLAGS})
    target_link_options(${name} INTERFACE "LINKER:${COAX_EXPORT_OPTION}")
endfunction()

coax_add_runtime(coax)
add_library(coax::coax ALIAS coax)

include(cmake/clients.cmake)

# What gets installed, without the examples, benchmarks and tests.
add_custom_target(coax_product)
add_dependencies(coax_product coaxcc coax ${COAX_CLIENTS})

if(COAX_BUILD_PROGRAMS)
    include(cmake/programs.cmake)
endif()

if(COAX_BUILD_TESTS AND NOT CMAKE_CROSSCOMPILING)
    enable_testing()
    add_subdirectory(tests)
    coax_instrument_clients(sanitized ${COAX_SANITIZER_FLAGS})
    if(TARGET coax_tsan)
        coax_instrument_clients(tsan -fsanitize=thread)
    else()
        file(CREATE_LINK sanitized.rsp "${PROJECT_BINARY_DIR}/tests/tsan.rsp" SYMBOLIC)
    endif()
endif()

if(COAX_INSTALL)
    include(cmake/install.cmake)
endif()
