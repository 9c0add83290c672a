# Each program is built three ways, and each build runs on every back end.

set(backends epoll)
if(COAX__HAS_URING IN_LIST COAX_DEFINITIONS)
    list(APPEND backends io_uring)
endif()

function(coax_use_backend test backend)
    set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT COAX_BACKEND=${backend})
endfunction()

# The run on epoll builds the program, and the one on io_uring reuses it.
function(coax_add_io_test name)
    coax_add_program_test(${name}.epoll ${ARGN} -D_GNU_SOURCE -ldl)
    coax_use_backend(${name}.epoll epoll)
    if(NOT io_uring IN_LIST backends)
        return()
    endif()
    set_tests_properties(${name}.epoll PROPERTIES FIXTURES_SETUP ${name})
    add_test(NAME ${name}.io_uring COMMAND "${PROJECT_BINARY_DIR}/tests/programs/${name}.epoll")
    # A container may forbid io_uring, in CI too.
    set_tests_properties(${name}.io_uring PROPERTIES FIXTURES_REQUIRED ${name} TIMEOUT 120
        SKIP_RETURN_CODE 77 ENVIRONMENT "${COAX_TEST_ENVIRONMENT}")
    coax_use_backend(${name}.io_uring io_uring)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    coax_add_io_test(io/${name}.gcc-O2 "${source}" gcc -O2)
    coax_add_io_test(io/${name}.clang-O0 "${source}" clang -O0)
    coax_add_io_test(io/${name}.sanitized "${source}" "${CMAKE_C_COMPILER}" -O1
        ${COAX_SANITIZER_FLAGS} "$<TARGET_FILE:coax_sanitized>")
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
    get_filename_component(name "${script}" NAME_WE)
    foreach(backend IN LISTS backends)
        add_test(NAME io/${name}.${backend} COMMAND python3 "${script}" -v)
        set_tests_properties(io/${name}.${backend} PROPERTIES ENVIRONMENT "${COAX_TEST_ENVIRONMENT}"
            TIMEOUT 300 COST 100 SKIP_RETURN_CODE 77)
        coax_use_backend(io/${name}.${backend} ${backend})
    endforeach()
endforeach()

# The design's echo server has a fixed port.
list(TRANSFORM backends PREPEND io/test_examples. OUTPUT_VARIABLE example_tests)
set_tests_properties(${example_tests} PROPERTIES RESOURCE_LOCK port-7000)
