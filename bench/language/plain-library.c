#include "../peers/micro/common/bench.h"

u64 library_value(u64 i) { return value(i); }
