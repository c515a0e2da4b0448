#pragma once

#include <string_view>

namespace trainyard {

bool is_utf8(std::string_view text);

}  // namespace trainyard
