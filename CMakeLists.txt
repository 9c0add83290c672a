cmake_minimum_required(VERSION 3.21)
project(coax VERSION 0.1.0 DESCRIPTION "async/await for C" LANGUAGES C)

option(COAX_SANITIZE "Build everything with ASan and UBSan" OFF)
option(COAX_BUILD_PROGRAMS "Build the examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(COAX_BUILD_TESTS "Define the tests" ${PROJECT_IS_TOP_LEVEL})
option(COAX_INSTALL "Define the install rules and packages" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
add_compile_options(-Wall -Wextra "$<$<CONFIG:>:-O2;-g>")

# What a program that uses libcoax.a must link as well.
set(COAX_LINK_FLAGS -lpthread)
# Compile definitions for the library's own sources.
set(COAX_DEFINITIONS "")

# Optional back ends add to the two lists above.
include(cmake/liburing.cmake)

set(COAX_SANITIZER_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
if(COAX_SANITIZE)
    add_compile_options(${COAX_SANITIZER_FLAGS})
    add_link_options(${COAX_SANITIZER_FLAGS})
    list(APPEND COAX_LINK_FLAGS -fsanitize=address,undefined)
endif()
list(JOIN COAX_LINK_FLAGS " " COAX_LINK_LINE)

# The build tree is laid out like an installation, which is how coaxcc finds the rest.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
file(CREATE_LINK bin/coaxcc "${PROJECT_BINARY_DIR}/coaxcc" SYMBOLIC)
set(COAXCC "${PROJECT_BINARY_DIR}/bin/coaxcc")

include(cmake/coaxcc.cmake)
include(cmake/coax-translate.cmake)

file(GLOB COAX_LIBRARY_SOURCES CONFIGURE_DEPENDS
    src/runtime/*.c src/platform/*.c src/backend/*.c src/io/*.c src/sync/*.c src/thread/*.c)
if(NOT COAX__HAS_URING IN_LIST COAX_DEFINITIONS)
    list(FILTER COAX_LIBRARY_SOURCES EXCLUDE REGEX "/uring\\.c$")
endif()

function(coax_add_runtime name)
    add_library(${name} STATIC ${COAX_LIBRARY_SOURCES})
    target_include_directories(${name}
        PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include>"
        PRIVATE "${PROJECT_SOURCE_DIR}/src")
    target_compile_definitions(${name} PRIVATE ${COAX_DEFINITIONS})
    # Position-independent for shared libraries, at no cost to programs.
    target_compile_options(${name} PRIVATE -fno-semantic-interposition -ftls-model=initial-exec)
    target_link_libraries(${name} INTERFACE ${COAX_LINK_FLAGS})
    target_link_options(${name} INTERFACE "LINKER:--export-dynamic-symbol=coax_*")
    set_target_properties(${name} PROPERTIES
        POSITION_INDEPENDENT_CODE ON
        C_VISIBILITY_PRESET default
        ARCHIVE_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
    coax_translate(${name})
endfunction()

coax_add_runtime(coax)
add_library(coax::coax ALIAS coax)

# folder/NAME.c becomes the program folder/NAME and the target folder-NAME.
function(coax_add_programs folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    foreach(source IN LISTS sources)
        get_filename_component(name "${source}" NAME_WE)
        add_executable(${folder}-${name} "${source}")
        target_link_libraries(${folder}-${name} PRIVATE coax)
        target_compile_options(${folder}-${name} PRIVATE ${ARGN})
        set_target_properties(${folder}-${name} PROPERTIES
            OUTPUT_NAME ${name}
            RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
    endforeach()
endfunction()

if(COAX_BUILD_PROGRAMS)
    coax_add_programs(examples)
    coax_add_programs(bench -O2 -falign-functions=64)
    target_compile_options(bench-echo PRIVATE -O3) # as its peers are
endif()

if(COAX_BUILD_TESTS AND NOT CMAKE_CROSSCOMPILING)
    enable_testing()
    add_subdirectory(tests)
endif()

if(COAX_INSTALL)
    include(cmake/install.cmake)
endif()
