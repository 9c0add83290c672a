# docs/testing.md has the conventions. Programs are compiled when their test runs, so that one
# that does not compile fails alone.

set(COAX_TEST_ENVIRONMENT "COAXCC=${COAXCC}" "COAX_BUILD=${PROJECT_BINARY_DIR}"
    "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}" PYTHONDONTWRITEBYTECODE=1
    UBSAN_OPTIONS=print_stacktrace=1 "COAX_SANITIZE=$<BOOL:${COAX_SANITIZE}>")

coax_add_runtime(coax_sanitized)
target_compile_options(coax_sanitized PRIVATE -O1 ${COAX_SANITIZER_FLAGS})

if(NOT COAX_SANITIZE)
    coax_add_runtime(coax_tsan)
    target_compile_options(coax_tsan PRIVATE -O1 -fsanitize=thread)
endif()

# coax_add_program_test(NAME SOURCE COMPILER FLAG...)
function(coax_add_program_test name source compiler)
    # TSan would miss the atomics of code that is built without it, and report races that are none.
    if(COAX_SANITIZE AND NOT name MATCHES "sanitized")
        list(APPEND ARGN ${COAX_SANITIZER_FLAGS})
    endif()
    add_test(NAME ${name} COMMAND "${PROJECT_SOURCE_DIR}/tests/run-program.sh"
        "${PROJECT_BINARY_DIR}/tests/programs/${name}" -g -Wall -Wextra -Werror
        "-I${PROJECT_SOURCE_DIR}/tests" "-I${PROJECT_SOURCE_DIR}/src" "${source}" ${ARGN} -lm)
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "${COAX_TEST_ENVIRONMENT};COAX_CC=${compiler}" TIMEOUT 120)
    if(NOT "$ENV{CI}" STREQUAL "true")
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
endfunction()

function(coax_add_program_tests folder)
    file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/${folder}/*.c")
    foreach(source IN LISTS sources)
        get_filename_component(name "${source}" NAME_WE)
        set(name ${folder}/${name})
        coax_add_program_test(${name}.gcc-O2 "${source}" gcc -O2)
        coax_add_program_test(${name}.clang-O0 "${source}" clang -O0)
        # Named ahead of libcoax.a, the sanitized library supplies every symbol.
        coax_add_program_test(${name}.sanitized "${source}" "${CMAKE_C_COMPILER}" -O1
            ${COAX_SANITIZER_FLAGS} "$<TARGET_FILE:coax_sanitized>")
        if(TARGET coax_tsan AND (folder STREQUAL thread OR name MATCHES "offload|parallel|foreign"))
            coax_add_program_test(${name}.tsan "${source}" "${CMAKE_C_COMPILER}" -O1
                -fsanitize=thread "$<TARGET_FILE:coax_tsan>")
        endif()
        if(folder STREQUAL language)
            coax_add_program_test(${name}.gcc-O0 "${source}" gcc -O0)
            coax_add_program_test(${name}.clang-O2 "${source}" clang -O2)
        endif()
    endforeach()
endfunction()

function(coax_add_python_tests folder)
    set(directory "${PROJECT_SOURCE_DIR}/tests/${folder}")
    file(GLOB scripts CONFIGURE_DEPENDS "${directory}/test_*.py")
    foreach(script IN LISTS scripts)
        get_filename_component(name "${script}" NAME_WE)
        add_test(NAME ${folder}/${name} COMMAND python3 -m unittest -v ${name}
            WORKING_DIRECTORY "${directory}")
        set_tests_properties(${folder}/${name} PROPERTIES
            ENVIRONMENT "${COAX_TEST_ENVIRONMENT}" TIMEOUT 600 COST 100)
    endforeach()
endfunction()

file(GLOB entries RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS * */CMakeLists.txt)
foreach(folder IN LISTS entries)
    if(NOT IS_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
        continue()
    elseif("${folder}/CMakeLists.txt" IN_LIST entries)
        add_subdirectory(${folder})
        continue()
    elseif(folder MATCHES "^(language|runtime|sync|io|thread)$")
        coax_add_program_tests(${folder})
    elseif(COAX_SANITIZE AND folder MATCHES "^(driver|firmware|gdb|install)$")
        continue() # they need a plain runtime, and gdb would dump the sanitizer's shadow memory
    endif()
    coax_add_python_tests(${folder})
endforeach()
