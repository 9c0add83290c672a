# chat-server, chat-client and chat-load. docs/chat.md is the manual.

coax_find_packages(CHAT libsodium jansson)
if(NOT (CHAT_FOUND AND TARGET coax-sqlite AND TARGET coax-redis AND TARGET coax-tls))
    message(STATUS "Not building the chat example: it needs libsodium, jansson, coax-sqlite, "
        "coax-redis and coax-tls")
    return()
endif()
set(drivers ${COAX_CLIENTS})
list(FILTER drivers INCLUDE REGEX "sqlite|postgres|mysql")

file(GLOB sources CONFIGURE_DEPENDS common/*.c store/*.c)
add_library(chat-shared STATIC ${sources})
target_include_directories(chat-shared PUBLIC .)
target_include_directories(chat-shared SYSTEM PUBLIC ${CHAT_INCLUDE_DIRS})
target_link_libraries(chat-shared PUBLIC coax ${CHAT_LDFLAGS})

function(chat_add_program folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_executable(chat-${folder} ${sources})
    target_link_libraries(chat-${folder} PRIVATE chat-shared ${ARGN})
endfunction()

chat_add_program(server ${drivers} coax-redis coax-tls)
chat_add_program(client coax-tls)
if(TARGET coax-postgres)
    chat_add_program(load ${drivers})
endif()
