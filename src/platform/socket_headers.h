/* The system's declarations of sockets and their addresses. */
#ifndef COAX_PLATFORM_SOCKET_HEADERS_H
#define COAX_PLATFORM_SOCKET_HEADERS_H

#include <arpa/inet.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#endif
