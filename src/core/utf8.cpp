#include "core/utf8.hpp"

#include <locale>

namespace trainyard {

bool is_utf8(std::string_view text) {
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::mbstate_t state{};
  const auto* begin = reinterpret_cast<const char8_t*>(text.data());
  return static_cast<size_t>(utf8.length(state, begin, begin + text.size(), text.size())) == text.size();
}

}  // namespace trainyard
