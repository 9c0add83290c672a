# find_package(coax) gives the target coax::coax, and coax::NAME for each client that was built.
# COMPONENTS names those that must be there. Whatever links one is compiled through coaxcc.

get_filename_component(COAXCC "${CMAKE_CURRENT_LIST_DIR}/../../../bin/coaxcc" ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/coax-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/coax-translate.cmake")

# An imported target that leads to coax, such as another package's, is not seen from above here.
cmake_language(DEFER CALL _coax_translate_users "${CMAKE_CURRENT_SOURCE_DIR}")

foreach(_coax_client IN LISTS coax_FIND_COMPONENTS)
    if(TARGET coax::${_coax_client})
        set(coax_${_coax_client}_FOUND TRUE)
    elseif(coax_FIND_REQUIRED_${_coax_client})
        set(coax_FOUND FALSE)
        set(coax_NOT_FOUND_MESSAGE "This coax was built without the client '${_coax_client}'.")
    endif()
endforeach()
