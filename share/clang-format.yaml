# Append these lines to your .clang-format (version 14 or later) to lay out coax's keywords.
AttributeMacros: [co_async, co_generator]
ForEachMacros: [co_for, co_offload, co_parallel, co_scope, co_shield]
IfMacros: [co_race, co_timeout]
WhitespaceSensitiveMacros: [co_defer]
