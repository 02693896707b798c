// The study's priors, looked up by the parameters of a model as it is built.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "host/language/distribution.hpp"
#include "host/study/study.hpp"

namespace calibrant {

// A default prior's size is in the data's units, so it can fail to exist.
struct DefaultPrior {
  enum class Shape : std::uint8_t {
    normal,
    spread,  // a gamma on the SD that vanishes at 0 and has mean `scale`
  };

  Shape shape = Shape::normal;
  double location = 0;
  double scale = 0;
};

class PriorBook {
 public:
  // Defaults are added to `frozen`, which must outlive the book. Throws InputError.
  explicit PriorBook(Study& frozen);

  // The prior given for this class or name, or null.
  const Distribution* find(const std::string& target);

  // Whether there is one, without counting it as used.
  [[nodiscard]] bool has(const std::string& target) const { return given_.contains(prior_key(target)); }

  // Rounds the default so that what is printed is what is used, and writes it into the frozen study.
  Distribution freeze(const std::string& target, const DefaultPrior& prior);
  Distribution freeze(const std::string& target, std::string text);

  // Throws InputError if a prior's target was never looked up.
  void check_all_found() const;

 private:
  struct Entry {
    std::string target;
    Distribution distribution;
  };

  Study* frozen_;
  std::map<std::string, Entry> given_;
  std::map<std::string, std::string> sought_;  // by key, the spelling that the model uses
};

struct MeanAndSd {
  double mean = 0;
  double sd = 0;  // exactly 0 if all the values are equal
};

MeanAndSd moments_of(std::span<const double> values);

}  // namespace calibrant
