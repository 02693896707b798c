// The tasks that need no sampler.
#pragma once

#include "kernels/tasks/posterior.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team, class Model, class JobKind>
class EvaluationTask {
 public:
  CALIBRANT_HD EvaluationTask(Arena& arena, const Site<Model>& site, const JobKind* job)
      : posterior_(arena, site), job_(job) {}

  [[nodiscard]] CALIBRANT_INLINE const Posterior<Team, Model>& posterior() const { return posterior_; }

 protected:
  // For jobs whose items share one data set.
  CALIBRANT_HD void summarise_once(const Team& team) {
    if (summarised_) return;
    posterior_.load(team, job_->data);
    posterior_.summarise(team);
    summarised_ = true;
  }
  [[nodiscard]] CALIBRANT_INLINE const JobKind& job() const { return *job_; }

 private:
  Posterior<Team, Model> posterior_;
  const JobKind* job_;
  bool summarised_ = false;
};

template <class Team, class Model>
struct SimulationTask : EvaluationTask<Team, Model, SimulationJob> {
  using EvaluationTask<Team, Model, SimulationJob>::EvaluationTask;
  static constexpr bool kNeedsDensities = false;

  CALIBRANT_HD bool begin(const Team& team, std::int64_t item, void* record) {
    const auto& posterior = this->posterior();
    const ModelShape shape = posterior.shape();
    auto* out = static_cast<double*>(record);
    const bool usable = posterior.simulate(team, this->job().seed, item) && posterior.summarise(team);
    once(team, [&] { out[0] = usable ? 1 : 0; });
    for_each(team, shape.values, [&](int place) { out[1 + place] = posterior.values()[place]; });
    for (int response = 0; response < shape.responses; ++response) {
      double* column = out + 1 + shape.values + offset(response, shape.rows);
      const double* simulated = posterior.data()[response];
      for_each(team, shape.rows, [&](int row) { column[row] = usable ? simulated[row] : kNaN; });
    }
    return false;
  }
};

template <class Team, class Model>
struct LikelihoodTask : EvaluationTask<Team, Model, LikelihoodJob> {
  using EvaluationTask<Team, Model, LikelihoodJob>::EvaluationTask;
  static constexpr bool kNeedsDensities = false;

  CALIBRANT_HD bool begin(const Team& team, std::int64_t item, void* record) {
    const auto& posterior = this->posterior();
    const double* values = this->job().values.data + item * posterior.shape().values;
    auto* out = static_cast<double*>(record);
    if (this->job().pointwise) {
      posterior.load(team, this->job().data);
      posterior.pointwise(team, values, out);
    } else {
      this->summarise_once(team);
      const double joint = posterior.log_likelihood(team, values);
      once(team, [&] { *out = joint; });
    }
    return false;
  }
};

template <class Team, class Model>
class DensityTask : public EvaluationTask<Team, Model, DensityJob> {
 public:
  using EvaluationTask<Team, Model, DensityJob>::EvaluationTask;
  static constexpr bool kNeedsDensities = true;

  CALIBRANT_HD bool begin(const Team& team, std::int64_t item, void* record) {
    const Target& target = this->posterior().target();
    const double* position = this->job().positions.data + item * target.dimension;
    this->summarise_once(team);
    for_each(team, target.dimension, [&](int i) { target.position[i] = position[i]; });
    out_ = static_cast<double*>(record);
    return true;
  }

  CALIBRANT_HD bool advance(const Team& team, Density<double> density) {
    const auto& posterior = this->posterior();
    const Target& target = posterior.target();
    Random effects(0, 0, 0, Purpose::effects);
    posterior.report(team, &effects);
    const double log_likelihood = posterior.log_likelihood(team, density);
    once(team, [&] {
      out_[0] = isfinite(density.log_support) ? density.log_density : kNaN;
      out_[1] = log_likelihood;
    });
    for_each(team, target.dimension, [&](int i) { out_[2 + i] = target.gradient[i]; });
    for_each(team, posterior.shape().values,
             [&](int place) { out_[2 + target.dimension + place] = posterior.values()[place]; });
    return false;
  }

 private:
  double* out_ = nullptr;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
