#pragma once

#include "experiment/schema.hpp"

namespace trainyard {

/// Also takes `word`, which asks for the default as null does. The key's `otherwise` must be that word.
template <class T>
Type<T> or_default(Type<T> type, const char* word) {
  type.shape.other_words.emplace_back(word);
  return type;
}

}  // namespace trainyard
