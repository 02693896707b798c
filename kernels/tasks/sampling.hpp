// Runs one chain on the user's data and keeps its draws.
#pragma once

#include "kernels/samplers/chain.hpp"
#include "kernels/tasks/posterior.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team, class Model>
class SamplingTask {
 public:
  static constexpr bool kNeedsDensities = true;

  CALIBRANT_HD SamplingTask(Arena& arena, const Site<Model>& site, const SamplingJob* job)
      : posterior_(arena, site),
        chain_(arena, posterior_.target(), job->sampler.max_depth),
        job_(job),
        with_effects_(posterior_.includes_effects(job->kept)) {}

  [[nodiscard]] CALIBRANT_INLINE const Posterior<Team, Model>& posterior() const { return posterior_; }

  CALIBRANT_OUTLINE bool begin(const Team& team, std::int64_t item, void* record) {
    out_ = static_cast<double*>(record);
    const int number = static_cast<int>(item);
    effects_ = Random(job_->seed, 0, number, Purpose::effects);
    drawn_ = 0;
    gradients_ = 0;
    posterior_.load(team, job_->data);
    posterior_.summarise(team);
    posterior_.find_start(team);
    chain_.begin(team, Random(job_->seed, 0, number, Purpose::sampler),
                 {job_->sampler.warmup, job_->sampler.target_accept, true, job_->sampler.algorithm},
                 posterior_.start());
    return true;
  }

  CALIBRANT_HD bool advance(const Team& team, Density<double> density) {
    ++gradients_;
    const ChainEvent event = chain_.advance(team, density);
    if (event == ChainEvent::position) return true;
    if (event == ChainEvent::no_finite_density) return finish(team, 0);
    keep_draw(team);
    if (++drawn_ == job_->sampler.draws) return finish(team, gradients_);
    chain_.resume(team);
    return true;
  }

 private:
  CALIBRANT_OUTLINE void keep_draw(const Team& team) {
    posterior_.report(team, with_effects_ ? &effects_ : nullptr);
    double* row = out_ + 1 + offset(drawn_, job_->columns());
    const Transition& transition = chain_.transition();
    const double log_density = chain_.log_density(team);
    once(team, [&] {
      row[kLogDensity] = log_density;
      row[kAcceptStat] = transition.accept_stat;
      row[kStepSize] = transition.step_size;
      row[kTreeDepth] = transition.depth;
      row[kLeapfrogs] = transition.leapfrogs;
      row[kDivergent] = transition.divergent ? 1 : 0;
      row[kEnergy] = transition.energy;
    });
    for_each(team, job_->kept.count(),
             [&](int column) { row[kSamplerColumns + column] = posterior_.values()[job_->kept[column]]; });
  }

  [[nodiscard]] CALIBRANT_HD bool finish(const Team& team, std::int64_t gradients) const {
    once(team, [&] { out_[0] = static_cast<double>(gradients); });
    return false;
  }

  Posterior<Team, Model> posterior_;
  Chain<Team> chain_;
  const SamplingJob* job_;
  Random effects_;
  double* out_ = nullptr;
  std::int64_t gradients_ = 0;
  int drawn_ = 0;
  bool with_effects_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
