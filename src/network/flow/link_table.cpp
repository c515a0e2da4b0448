#include "network/flow/link_table.hpp"

namespace trainyard::flow {

std::vector<LinkNumber> LinkTable::number(std::span<const LinkId> links) {
  numbers_.reserve(links.size());
  std::vector<LinkNumber> numbers(links.size());
  for (size_t index = 0; index < links.size(); ++index) numbers[index] = number(links[index]);
  return numbers;
}

LinkNumber LinkTable::number(LinkId link) {
  return numbers_.find_or_add(link, [&] {
    const LinkNumber fresh = entries_.take();
    entries_[fresh].link = link;
    return fresh;
  });
}

void LinkTable::release(LinkNumber link) {
  numbers_.remove(entries_[link].link);
  entries_[link].first_use = nullptr;
  entries_.give_back(link);
}

void LinkTable::add(Stream& stream) {
  const std::span<const LinkNumber> links = stream.communicator.link_numbers();
  stream.link_uses.assign(links.size(), {&stream});
  for (size_t index = 0; index < links.size(); ++index) {
    Stream::LinkUse** use = &entries_[links[index]].first_use;
    for (; *use != nullptr; use = &(*use)->next) {
      Stream* other = (*use)->stream;
      if (!other->neighbours.empty() && other->neighbours.back() == &stream) continue;
      other->neighbours.push_back(&stream);
      stream.neighbours.push_back(other);
    }
    *use = &stream.link_uses[index];
  }
}

void LinkTable::remove(Stream& stream) {
  for (const LinkNumber link : stream.communicator.link_numbers()) {
    Stream::LinkUse** use = &entries_[link].first_use;
    while ((*use)->stream != &stream) use = &(*use)->next;
    *use = (*use)->next;
    if (!is_used(link)) release(link);
  }
  for (Stream* other : stream.neighbours) std::erase(other->neighbours, &stream);
}

void LinkTable::take_over(LinkTable& other, std::span<const LinkNumber> links, Renumbering& renumbering) {
  for (const LinkNumber old : links) {
    if (renumbering[old] != not_moved) continue;
    renumbering[old] = number(other.entries_[old].link);
    entries_[renumbering[old]].first_use = other.entries_[old].first_use;
    other.release(old);
  }
}

}  // namespace trainyard::flow
