/* What tests ask the system about their own process. Cases that need more of POSIX than Windows
 * has stand under #ifndef _WIN32. */
#ifndef COAX_TESTS_SYSTEM_H
#define COAX_TESTS_SYSTEM_H

#ifdef _WIN32
#include "windows/process.h"
#else
#include "linux-process.h"
#endif

#endif
