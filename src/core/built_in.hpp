#pragma once

/// Calls `Entry function()`, which a file of its own defines, so that a registry needs no line to declare it.
#define TRAINYARD_BUILT_IN(Entry, function) \
  [] {                                      \
    extern Entry function();                \
    return function();                      \
  }()
