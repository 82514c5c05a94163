// Linux has no method swizzling, but a symbol in the test binary wins over a shared library's. These are the symbols of
// FoundationNetworking's two getters, with Swift's calling convention, in which the type is passed as the context.
#define _GNU_SOURCE
#include "CHTTPStubsEverywhere.h"

#ifdef __linux__
#include <dlfcn.h>

#define SWIFT_CALL __attribute__((swiftcall))
#define SWIFT_SELF __attribute__((swift_context))
#define DEFAULT "$s20FoundationNetworking23URLSessionConfigurationC7defaultACvgZ"
#define EPHEMERAL "$s20FoundationNetworking23URLSessionConfigurationC9ephemeralACvgZ"

typedef void (*Hook)(void *configuration);
typedef SWIFT_CALL void *(*Getter)(SWIFT_SELF void *type);

static _Atomic(Hook) currentHook;

void HTTPStubsSetConfigurationHook(Hook hook) { currentHook = hook; }

static void *callOriginal(const char *symbol, void *type) {
  void *configuration = ((Getter)dlsym(RTLD_NEXT, symbol))(type);
  Hook hook = currentHook;
  if (hook) hook(configuration);
  return configuration;
}

SWIFT_CALL void *getDefault(SWIFT_SELF void *type) __asm__(DEFAULT);
SWIFT_CALL void *getDefault(SWIFT_SELF void *type) { return callOriginal(DEFAULT, type); }

SWIFT_CALL void *getEphemeral(SWIFT_SELF void *type) __asm__(EPHEMERAL);
SWIFT_CALL void *getEphemeral(SWIFT_SELF void *type) { return callOriginal(EPHEMERAL, type); }
#endif
