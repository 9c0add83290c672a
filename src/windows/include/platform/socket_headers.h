/* Winsock, with POSIX's names for what it spells differently. */
#ifndef COAX_PLATFORM_SOCKET_HEADERS_H
#define COAX_PLATFORM_SOCKET_HEADERS_H

#include <winsock2.h>

#include <afunix.h>
#include <ws2tcpip.h>

#include <iphlpapi.h>

#define SHUT_WR SD_SEND
#define EAI_SYSTEM (-1) /* never returned */

#define inet_aton(text, out) (((out)->s_addr = inet_addr(text)) != INADDR_NONE)

/* Starts Winsock if need be. */
#define getaddrinfo(...) (coax__start_winsock(), getaddrinfo(__VA_ARGS__))
void coax__start_winsock(void);

#endif
