// Counter-based random streams on cuRAND's Philox, the same on every device.
#pragma once

#include <vector_types.h>

#include <cstdint>

#include "kernels/core/team.hpp"

#ifdef __CUDACC__
#define QUALIFIERS static __forceinline__ __host__ __device__
#else
#define QUALIFIERS [[gnu::always_inline]] static inline
#endif
#include <curand_philox4x32_x.h>
#undef QUALIFIERS

namespace calibrant::kernels::inline CALIBRANT_ISA {

enum class Purpose : std::uint8_t { prior, data, sampler, effects, ties, missingness };

class Random {
 public:
  Random() = default;
  CALIBRANT_HD Random(std::uint64_t seed, std::int64_t replication, int chain, Purpose purpose)
      : seed_(seed),
        replication_(static_cast<std::uint32_t>(replication)),
        stream_(static_cast<std::uint32_t>(chain) << 4U | static_cast<std::uint32_t>(purpose)) {}

  // A stream of its own for one row or quantity, so that they can be drawn in any order.
  [[nodiscard]] CALIBRANT_HD Random branch(int index) const {
    Random other = *this;
    other.block_ = (static_cast<std::uint64_t>(index) + 1) << 32U;
    other.left_ = 0;
    return other;
  }

  // A new stream at every call, whose branches are new too.
  [[nodiscard]] CALIBRANT_HD Random offshoot() {
    const uint4 words = words_of(block_++);
    Random other = *this;
    other.seed_ = static_cast<std::uint64_t>(words.x) << 32U | words.y;
    other.left_ = 0;
    return other;
  }

  // Strictly between 0 and 1.
  CALIBRANT_INLINE double uniform() {
    if (left_ == 0) {
      words_ = words_of(block_++);
      left_ = 4;
    }
    --left_;
    const std::uint32_t word = words_.x;
    words_ = {words_.y, words_.z, words_.w, 0};
    return to_unit(word);
  }

  CALIBRANT_HD double normal() {
    const double radius = sqrt(-2 * log(uniform()));
    return radius * std::cos(2 * kPi * uniform());
  }

  // With rate 1, by the squeeze-free form of Marsaglia and Tsang (2000).
  CALIBRANT_OUTLINE double gamma(double shape) {
    if (!(shape >= 0 && shape < 1e300)) return shape > 0 ? shape : kNaN;  // the loop would never end
    const double boost = shape < 1 ? exp(log(uniform()) / shape) : 1;
    const double mode = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    for (;;) {
      const double step = normal();
      const double root = 1 + step / sqrt(9 * mode);
      const double cube = root * root * root;
      if (root > 0 && log(uniform()) < 0.5 * step * step + mode * (1 - cube + log(cube))) {
        return boost * mode * cube;
      }
    }
  }

  // Fills a padded array with standard normals, and its padding with zeros.
  template <class Team>
  CALIBRANT_OUTLINE void fill_normal(const Team& team, double* out, int count) {
    using Wide = WideOf<Team>;
    const int half = padded(count) / 2;
    const int pairs = smaller(count, half);
    const int blocks = (pairs + 1) / 2;
    double* upper = out + half;
    for_each(team, blocks, [&](int block) {
      const uint4 words = words_of(block_ + static_cast<std::uint64_t>(block));
      const int pair = 2 * block;
      out[pair] = to_unit(words.x);
      out[pair + 1] = to_unit(words.y);
      upper[pair] = to_unit(words.z);
      upper[pair + 1] = to_unit(words.w);
    });
    block_ += static_cast<std::uint64_t>(blocks);
    for_strips(team, half, [&](auto strip) {
      const Wide zero(0.0);
      Wide first = zero;
      Wide second = zero;
      if (strip.index < pairs) {
        using std::cos;
        const Wide radius = sqrt(-2.0 * log(strip.within(pairs, strip.load(out), Wide(1.0))));
        const Wide turn = strip.within(pairs, strip.load(upper), zero);
        const Wide cosine = cos(2 * kPi * turn);
        const Wide sine = sqrt((1.0 - cosine) * (1.0 + cosine));
        first = radius * cosine;
        if (strip.index < count - half) {
          second = strip.within(count - half, radius * select(turn < Wide(0.5), sine, -sine), zero);
        }
      }
      strip.store(out, first);
      strip.store(upper, second);
    });
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE uint4 words_of(std::uint64_t block) const {
    return curand_Philox4x32_10({low(block), low(block >> 32U), replication_, stream_},
                                {low(seed_), low(seed_ >> 32U)});
  }
  CALIBRANT_INLINE static std::uint32_t low(std::uint64_t bits) { return static_cast<std::uint32_t>(bits); }
  CALIBRANT_INLINE static double to_unit(std::uint32_t word) { return (word + 0.5) * 0x1p-32; }

  std::uint64_t seed_ = 0;
  std::uint64_t block_ = 0;
  std::uint32_t replication_ = 0;
  std::uint32_t stream_ = 0;
  uint4 words_{};
  int left_ = 0;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
