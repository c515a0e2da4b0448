#include "network/packet/running_sums.hpp"

#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace trainyard::packet {
namespace {

#if defined(__x86_64__)
[[gnu::target("avx2")]] void sum_with_avx2(std::span<uint32_t> counts) {
  __m256i before = _mm256_setzero_si256();
  for (size_t first = 0; first < counts.size(); first += sums_at_once) {
    auto* const place = reinterpret_cast<__m256i*>(counts.data() + first);
    const __m256i own = _mm256_loadu_si256(place);
    // Shifts stay within each half of the register, so the lower half's total is added afterwards.
    __m256i sums = _mm256_add_epi32(own, _mm256_slli_si256(own, 4));
    sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
    const __m256i halves = _mm256_shuffle_epi32(sums, 0xff);
    const __m256i swapped = _mm256_permute2x128_si256(halves, halves, 0x01);
    sums = _mm256_add_epi32(sums, _mm256_blend_epi32(_mm256_setzero_si256(), swapped, 0xf0));
    _mm256_storeu_si256(place, _mm256_add_epi32(before, _mm256_sub_epi32(sums, own)));
    before = _mm256_add_epi32(before, _mm256_add_epi32(halves, swapped));
  }
}
#endif

}  // namespace

void replace_by_sums_before(std::span<uint32_t> counts) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return sum_with_avx2(counts);
#endif
  uint32_t total = 0;
  for (uint32_t& count : counts) total += std::exchange(count, total);
}

}  // namespace trainyard::packet
