#include "platform/platform.h"

#include <string.h>

const char *coax__errno_text(int number) { return strerror(number); }
