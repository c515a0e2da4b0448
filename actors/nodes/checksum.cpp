#include "actors/nodes/checksum.hpp"

#include <zlib.h>

#include <caf/binary_serializer.hpp>

#include "actors/nodes/inspect.hpp"

namespace trainyard::nodes {

template <class Content>
void RunningChecksum::add(Content& content) {
  std::vector<char> bytes;
  caf::binary_serializer serializer(nullptr, bytes);
  inspect<caf::serializer>(serializer, content);
  sum_ = static_cast<uint32_t>(crc32_z(sum_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  bytes_ += bytes.size();
}

template void RunningChecksum::add(SessionRequest&);
template void RunningChecksum::add(SessionResponse&);
template void RunningChecksum::add(OrderBatch&);
template void RunningChecksum::add(ReportBatch&);

}  // namespace trainyard::nodes
