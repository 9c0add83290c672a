/* coax: async/await for C. Compile files that include this header with coaxcc. C++ may
 * include it too, for the plain functions, and needs no coaxcc. */
#ifndef COAX_H
#define COAX_H

#include <coax/keywords.h>

COAX__BEGIN_DECLARATIONS

#include <coax/await.h>
#include <coax/clock.h>
#include <coax/crash.h>
#include <coax/debug.h>
#include <coax/error.h>
#include <coax/generator.h>
#include <coax/memory.h>
#include <coax/scope.h>
#include <coax/task.h>
#include <coax/threads.h>

#include <coax/channel.h>
#include <coax/jobs.h>
#include <coax/loops.h>
#include <coax/select.h>
#include <coax/sync.h>
#include <coax/ticker.h>

#include <coax/dns.h>
#include <coax/file.h>
#include <coax/host.h>
#include <coax/net.h>
#include <coax/process.h>
#include <coax/server.h>
#include <coax/signals.h>
#include <coax/stream.h>
#include <coax/transport.h>
#include <coax/udp.h>
#include <coax/view.h>
#include <coax/watch.h>

#ifdef __cplusplus
#include <coax/abi_cxx.h>
#endif

COAX__END_DECLARATIONS

#endif
