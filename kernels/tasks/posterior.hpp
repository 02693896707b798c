// One model with one data set: the part of every task that a driver evaluates.
//
// A task is a state machine over the items of a job, with these members:
//   posterior()
//   begin(team, item, record)   true if the posterior's position now awaits its density
//   advance(team, density)      the same; false once the record is complete
// It is trivially copyable, and keeps its arrays in the arena it was built from.
#pragma once

#include "kernels/models/model.hpp"
#include "kernels/samplers/metric.hpp"
#include "kernels/tasks/jobs.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// What a driver lends a task.
template <class Model>
struct Site {
  const Model* model;
  std::byte* scratch;  // of `Posterior::scratch_bytes`; other tasks may use it between calls
  int members;         // of the team
};

template <class Team, BatchModel Model>
class Posterior {
 public:
  CALIBRANT_HD Posterior(Arena& arena, const Site<Model>& site)
      : model_(site.model),
        scratch_(site.scratch),
        statistics_(arena.take_padded<double>(model_->statistics_size())),
        values_(arena.take<double>(shape().values)),
        start_{arena.take<double>(shape().dimension), arena.take<double>(shape().dimension),
               arena.take<double>(shape().dimension), arena.take<double>(shape().dimension)},
        target_{shape().dimension,
                dense_coordinates(shape().dimension, shape().coupled_dimension),
                arena.take_padded<double>(shape().dimension),
                arena.take_padded<double>(shape().dimension),
                model_->mirrors(),
                shape().has_mode,
                shape().noise} {}

  CALIBRANT_HD static std::size_t scratch_bytes(const Model& model) {
    Arena arena;
    take_matrix<double>(arena, model.shape.responses, model.shape.rows);
    return arena.used() + bytes_of<typename Model::Setup>(model);
  }

  [[nodiscard]] CALIBRANT_INLINE const Model& model() const { return *model_; }
  [[nodiscard]] CALIBRANT_INLINE const ModelShape& shape() const { return model_->shape; }
  [[nodiscard]] CALIBRANT_INLINE const double* statistics() const { return statistics_; }
  [[nodiscard]] CALIBRANT_INLINE const double* values() const { return values_; }
  [[nodiscard]] CALIBRANT_INLINE const Target& target() const { return target_; }
  [[nodiscard]] CALIBRANT_INLINE Start start() const { return start_; }
  [[nodiscard]] CALIBRANT_INLINE Arena scratch() const { return Arena(scratch_); }

  // The data live in the scratch, so they last only until the task returns to its driver.
  [[nodiscard]] CALIBRANT_HD Responses data() const {
    Arena arena = scratch();
    return take_data(arena);
  }

  CALIBRANT_HD void load(const Team& team, Span<double> columns) const {
    const Responses responses = data();
    for (int response = 0; response < shape().responses; ++response) {
      for_each(team, responses.stride, [&](int row) {
        responses[response][row] = row < shape().rows ? columns[offset(response, shape().rows) + row] : 0;
      });
    }
  }

  // Draws the values and the data. False if they are not all finite.
  [[nodiscard]] CALIBRANT_OUTLINE bool simulate(const Team& team, std::uint64_t seed,
                                                std::int64_t replication) const {
    Random prior(seed, replication, 0, Purpose::prior);
    if (!model_->draw_prior(team, prior, values_, scratch_after_data())) return false;
    Random noise(seed, replication, 0, Purpose::data);
    model_->simulate(team, noise, values_, data(), scratch_after_data());
    bool finite = all_finite(team, values_, shape().values);
    for (int response = 0; response < shape().responses; ++response) {
      finite = finite && all_finite(team, data()[response], shape().rows);
    }
    model_->hide(team, seed, replication, data(), values_);
    return finite;
  }

  // False if rounding has wiped out the noise in the data.
  CALIBRANT_HD bool summarise(const Team& team) const {
    return model_->summarise(team, data(), statistics_, scratch_after_data());
  }

  CALIBRANT_HD void find_start(const Team& team) const {
    model_->start(team, statistics_, start_, scratch_after_data());
  }

  // Sets the values from the target's position.
  CALIBRANT_HD void report(const Team& team, Random* effects) const {
    model_->report(team, statistics_, target_.position, effects, values_, scratch_after_data());
  }

  CALIBRANT_HD double log_likelihood(const Team& team, const double* of_values) const {
    return model_->log_likelihood(team, statistics_, of_values, scratch_after_data());
  }

  // Of the values last reported, which had this density.
  CALIBRANT_HD double log_likelihood(const Team& team, Density<double> density) const {
    return std::isnan(density.log_likelihood) ? log_likelihood(team, values_) : density.log_likelihood;
  }

  CALIBRANT_HD void pointwise(const Team& team, const double* of_values, double* out) const {
    model_->pointwise(team, data(), of_values, out, scratch_after_data());
  }

  // Whether any of these values is a group effect.
  [[nodiscard]] CALIBRANT_HD bool includes_effects(Span<int> places) const {
    bool found = false;
    for (const int place : places) found = found || place >= shape().values - shape().effects;
    return found;
  }

 private:
  CALIBRANT_INLINE Responses take_data(Arena& arena) const {
    return take_matrix<double>(arena, shape().responses, shape().rows);
  }
  [[nodiscard]] CALIBRANT_INLINE Arena scratch_after_data() const {
    Arena arena = scratch();
    take_data(arena);
    return arena;
  }

  const Model* model_;
  std::byte* scratch_;
  double* statistics_;
  double* values_;
  Start start_;
  Target target_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
