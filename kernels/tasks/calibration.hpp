// One replication of simulation-based calibration: simulate, fit until the fit is good, and rank.
#pragma once

#include "kernels/reduce/ranking.hpp"
#include "kernels/tasks/escalation.hpp"
#include "kernels/tasks/posterior.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The chains of a fit take turns. Their draws fill a buffer of fixed size: a fit is extended by dropping
// every other draw and running on with twice the thinning.
template <class Team, class Model>
class CalibrationTask {
 public:
  static constexpr bool kNeedsDensities = true;

  CALIBRANT_HD CalibrationTask(Arena& arena, const Site<Model>& site, const CalibrationJob* job)
      : posterior_(arena, site),
        job_(job),
        chain_bytes_(bytes_of<Chain<Team>>(posterior_.target(), job->sampler.max_depth)),
        chain_arrays_(arena.take<std::byte>(static_cast<std::ptrdiff_t>(chain_bytes_) * chains())),
        chain_(new_chain(0)),
        waiting_(arena.take<Chain<Team>>(chains())),
        draws_(take_draws(arena)),
        ranking_(arena,
                 {draws_.data, job->quantities(), job->ranked.count(), chains(), length(), job->scores},
                 site.members),
        with_effects_(posterior_.includes_effects(job->ranked)) {}

  [[nodiscard]] CALIBRANT_INLINE const Posterior<Team, Model>& posterior() const { return posterior_; }

  CALIBRANT_OUTLINE bool begin(const Team& team, std::int64_t item, void* record) {
    replication_ = item;
    out_ = static_cast<FitRecord*>(record);
    fit_ = {};
    effects_ = Random(job_->seed, item, 0, Purpose::effects);
    double true_log_likelihood = kNaN;
    if (posterior_.simulate(team, job_->seed, item) && posterior_.summarise(team)) {
      true_log_likelihood = posterior_.log_likelihood(team, posterior_.values());
    }
    for_each(team, job_->quantities(), [&](int quantity) {
      quantities()[quantity] = {value_of(quantity, true_log_likelihood), kNaN, kNaN, 0, 0};
    });
    if (!isfinite(true_log_likelihood)) {
      fit_.failure = FitFailure::simulation;
      return finish(team);
    }
    posterior_.find_start(team);
    return retry(team);
  }

  CALIBRANT_INLINE bool advance(const Team& team, Density<double> density) {
    ++fit_.gradients;
    const ChainEvent event = chain_.advance(team, density);
    return event == ChainEvent::position || handle(team, event);
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE int chains() const { return job_->sampler.chains; }
  [[nodiscard]] CALIBRANT_INLINE int length() const { return job_->sampler.draws; }
  [[nodiscard]] CALIBRANT_INLINE QuantityRecord* quantities() const {
    return reinterpret_cast<QuantityRecord*>(out_ + 1);
  }
  [[nodiscard]] CALIBRANT_INLINE double value_of(int quantity, double log_likelihood) const {
    return quantity < job_->ranked.count() ? posterior_.values()[job_->ranked[quantity]] : log_likelihood;
  }

  // A row for each chain of each quantity.
  CALIBRANT_HD Matrix<double> take_draws(Arena& arena) const {
    return {arena.take<double>(offset(job_->quantities() * chains(), length())), length()};
  }

  [[nodiscard]] CALIBRANT_HD Chain<Team> new_chain(int number) const {
    Arena arena(chain_arrays_ == nullptr ? nullptr
                                         : chain_arrays_ + chain_bytes_ * static_cast<std::size_t>(number));
    return Chain<Team>(arena, posterior_.target(), job_->sampler.max_depth);
  }

  CALIBRANT_OUTLINE bool handle(const Team& team, ChainEvent event) {
    if (event == ChainEvent::no_finite_density) {
      fit_.failure = FitFailure::start;
      return act_on_failure(team);
    }
    fit_.divergences += static_cast<int>(chain_.transition().divergent);
    const double transitions = 1.0 * chains() * length() * fit_.thinning;
    const bool diverged = fit_.divergences > job_->limits.max_divergent_share * transitions;
    if (diverged && fit_.attempts < kMostAttempts) return retry(team);
    if (++skipped_ == fit_.thinning) keep_draw(team);
    if (kept_ < length()) {
      chain_.resume(team);
      return true;
    }
    once(team, [&] { new (waiting_ + turn_) Chain<Team>(chain_); });
    if (turn_ + 1 < chains()) return take_turn(team, turn_ + 1);
    ranking_.judge(team, job_->limits, fit_);
    if (diverged) fit_.failure = FitFailure::divergences;
    return act_on_failure(team);
  }

  CALIBRANT_HD void keep_draw(const Team& team) {
    posterior_.report(team, with_effects_ ? &effects_ : nullptr);
    const double log_likelihood = posterior_.log_likelihood(team, chain_.density());
    for_each(team, job_->quantities(), [&](int quantity) {
      draws_[quantity * chains() + turn_][kept_] = value_of(quantity, log_likelihood);
    });
    skipped_ = 0;
    ++kept_;
  }

  CALIBRANT_HD bool act_on_failure(const Team& team) {
    const NextStep step = next_step(fit_, chains() * length());
    if (step == NextStep::retry) return retry(team);
    if (step == NextStep::extend) return extend(team);
    if (fit_.failure != FitFailure::start) {
      ranking_.rank(team, Random(job_->seed, replication_, 0, Purpose::ties), fit_, quantities());
    }
    return finish(team);
  }

  CALIBRANT_HD bool retry(const Team& team) {
    ++fit_.attempts;
    fit_.thinning = 1;
    fit_.divergences = 0;
    return take_turn(team, 0);
  }

  CALIBRANT_HD bool extend(const Team& team) {
    fit_.thinning *= 2;
    for_each(team, job_->quantities() * chains(), [&](int row) {
      for (int draw = 0; draw < length() / 2; ++draw)
        draws_[row][draw] = draws_[row][length() % 2 + 2 * draw + 1];
    });
    return take_turn(team, 0);
  }

  CALIBRANT_OUTLINE bool take_turn(const Team& team, int number) {
    turn_ = number;
    skipped_ = 0;
    if (fit_.thinning > 1) {
      kept_ = length() / 2;
      chain_ = waiting_[number];
      chain_.resume(team);
      return true;
    }
    kept_ = 0;
    chain_ = new_chain(number);
    const int stream = (fit_.attempts - 1) * chains() + number;
    chain_.begin(team, Random(job_->seed, replication_, stream, Purpose::sampler),
                 tuning_for(job_->sampler, fit_.attempts), posterior_.start());
    return true;
  }

  [[nodiscard]] CALIBRANT_HD bool finish(const Team& team) const {
    once(team, [&] { *out_ = fit_; });
    return false;
  }

  Posterior<Team, Model> posterior_;
  const CalibrationJob* job_;
  std::size_t chain_bytes_;
  std::byte* chain_arrays_;
  Chain<Team> chain_;  // whose turn it is
  Chain<Team>* waiting_;
  Matrix<double> draws_;
  Ranking<Team> ranking_;
  Random effects_;
  FitRecord fit_;
  FitRecord* out_ = nullptr;
  std::int64_t replication_ = 0;
  int turn_ = 0;
  int kept_ = 0;
  int skipped_ = 0;
  bool with_effects_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
