#include "../peers/micro/cpp/runtime.hpp"

Task library_value(u64 i, bool yields) {
    if (yields) co_await Yield{};
    co_return value(i);
}

Task library_timed_value(u64 i, bool yields) {
    Timeout limit(10000);
    if (yields) co_await Yield{};
    co_return value(i);
}
