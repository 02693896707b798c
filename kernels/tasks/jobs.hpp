// The kinds of batch. Each is a number of items that yield a record of fixed size apiece.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#include "kernels/models/description.hpp"
#include "kernels/tasks/records.hpp"

namespace calibrant::kernels {

// An item is a replication. Its record is a FitRecord, then a QuantityRecord for each quantity.
struct CalibrationJob {
  std::uint64_t seed = 0;
  SamplerSettings sampler;
  FitLimits limits;
  Span<int> ranked;
  Span<double> scores;  // normal_scores for the draws of one fit

  [[nodiscard]] CALIBRANT_INLINE int quantities() const { return ranked.count() + 1; }
  [[nodiscard]] std::size_t record_bytes(ModelShape /*shape*/) const {
    return sizeof(FitRecord) + sizeof(QuantityRecord) * static_cast<std::size_t>(quantities());
  }
  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    visit(ranked, scores);
  }
};

// The records below are arrays of doubles.
inline std::size_t bytes_of_doubles(std::ptrdiff_t count) {
  return sizeof(double) * static_cast<std::size_t>(count);
}

// An item is a chain on the one data set. Its record is the gradients it took, or zero if it could not
// start, then its draws.
struct SamplingJob {
  std::uint64_t seed = 0;
  SamplerSettings sampler;
  Span<double> data;
  Span<int> kept;

  [[nodiscard]] CALIBRANT_INLINE int columns() const { return kSamplerColumns + kept.count(); }
  [[nodiscard]] std::size_t record_bytes(ModelShape /*shape*/) const {
    return bytes_of_doubles(1 + offset(sampler.draws, columns()));
  }
  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    visit(data, kept);
  }
};

// An item is a replication. Its record is 1 or 0 for whether it is usable, its values, then its data.
struct SimulationJob {
  std::uint64_t seed = 0;

  [[nodiscard]] static std::size_t record_bytes(ModelShape shape) {
    return bytes_of_doubles(1 + shape.values + offset(shape.rows, shape.responses));
  }
  template <class Visitor>
  void visit_arrays(Visitor& /*visit*/) {}
};

// An item is a vector of values. Its record is the log-likelihood, joint or row by row.
struct LikelihoodJob {
  Span<double> data;
  Span<double> values;
  bool pointwise = false;

  [[nodiscard]] std::size_t record_bytes(ModelShape shape) const {
    return bytes_of_doubles(pointwise ? shape.points() : 1);
  }
  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    visit(data, values);
  }
};

// An item is a position. Its record is the log density, the log-likelihood, the gradient, then the values.
struct DensityJob {
  Span<double> data;
  Span<double> positions;

  [[nodiscard]] static std::size_t record_bytes(ModelShape shape) {
    return bytes_of_doubles(2 + shape.dimension + shape.values);
  }
  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    visit(data, positions);
  }
};

using Job = std::variant<CalibrationJob, SamplingJob, SimulationJob, LikelihoodJob, DensityJob>;

}  // namespace calibrant::kernels
