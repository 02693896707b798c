#include "host/report/plots.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "host/diagnostics/summary.hpp"
#include "host/report/svg.hpp"

namespace calibrant {
namespace {

constexpr int kShownBins = 20;

// From Okabe and Ito's palette, which colour-blind readers can tell apart.
constexpr std::array<std::string_view, 4> kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7"};
constexpr std::string_view kBandColour = "#dde3e8";
constexpr std::string_view kGuideColour = "#555";

std::string_view colour_of(const QuantityCalibration& quantity) {
  return kColours[quantity.flagged() ? 1 : 0];
}

std::vector<double> shown_counts(const QuantityCalibration& quantity) {
  const std::vector<std::int64_t> counts = merge_bins(quantity.histogram, kShownBins);
  return {counts.begin(), counts.end()};
}

void draw_level(SvgPlot& plot, double level) { plot.line({{{0, level}, {1, level}}}, kGuideColour, 0.6); }

}  // namespace

std::string rank_sparkline(const QuantityCalibration& quantity, std::int64_t ranks) {
  constexpr std::array<std::string_view, 7> kBlocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
  const std::vector<double> counts = shown_counts(quantity);
  const double expected = static_cast<double>(ranks) / kShownBins;
  // Noise alone moves a bar by about one step.
  const double step = std::max({2 * std::sqrt(expected), (expected - std::ranges::min(counts)) / 3});
  std::string line;
  for (const double count : counts)
    line += kBlocks[std::clamp(std::lround(3 + (count - expected) / step), 0L, 6L)];
  return line;
}

std::string ecdf_difference_plot(const QuantityCalibration& quantity, const EcdfBand& band) {
  const auto ranks = static_cast<double>(band.back().upper);
  std::vector<Point> curve{{0, 0}};
  std::vector<Point> outline{{0, 0}};
  std::vector<Point> lower;
  std::int64_t below = 0;
  double reach = 0;
  for (int bin = 0; bin < kRankBins; ++bin) {
    const double share = (bin + 1.0) / kRankBins;
    const auto difference = [&](std::int64_t count) {
      return Point{share, static_cast<double>(count) / ranks - share};
    };
    below += quantity.histogram[bin];
    curve.push_back(difference(below));
    outline.push_back(difference(band[bin].upper));
    lower.push_back(difference(band[bin].lower));
    reach = std::max({reach, std::abs(curve.back().y), outline.back().y});
  }
  outline.insert(outline.end(), lower.rbegin(), lower.rend());
  SvgPlot plot({.label = "fractional rank"},
               {.label = "ECDF difference", .low = -1.05 * reach, .high = 1.05 * reach});
  plot.area(outline, kBandColour);
  draw_level(plot, 0);
  plot.line(curve, colour_of(quantity), 1.6);
  return plot.finish();
}

std::string rank_histogram_plot(const QuantityCalibration& quantity, std::int64_t ranks) {
  const std::vector<double> counts = shown_counts(quantity);
  const CountRange band = pointwise_band(ranks, kShownBins, 0.99);
  const auto upper = static_cast<double>(band.upper);
  SvgPlot plot({.label = "fractional rank"},
               {.label = "count", .high = 1.05 * std::max(upper, std::ranges::max(counts))});
  plot.bars(counts, colour_of(quantity));
  draw_level(plot, static_cast<double>(band.lower));
  draw_level(plot, upper);
  return plot.finish();
}

std::string recovery_plot(const QuantityCalibration& quantity) {
  std::vector<Point> points;
  std::vector<double> values;
  for (const Estimate& estimate : quantity.estimates) {
    points.push_back({estimate.truth, estimate.mean});
    values.insert(values.end(), {estimate.truth, estimate.mean});
  }
  const double low = quantile(values, 0.01);
  const double high = quantile(values, 0.99);
  SvgPlot plot({.label = "true value", .low = low, .high = high},
               {.label = "posterior mean", .low = low, .high = high});
  plot.dots(points, kColours[0]);
  plot.line({{{low, low}, {high, high}}}, kGuideColour, 0.8);
  return plot.finish();
}

std::string posterior_histogram_plot(std::vector<double> draws) {
  constexpr int kBins = 40;
  const double low = quantile(draws, 0.001);
  const double high = quantile(draws, 0.999);
  std::vector<double> counts(kBins);
  for (const double draw : draws) {
    const double place = kBins * (draw - low) / (high - low);
    if (place >= 0 && place < kBins) ++counts[static_cast<std::size_t>(place)];
  }
  SvgPlot plot({.label = "value", .low = low, .high = high},
               {.label = "draws", .high = std::ranges::max(counts)});
  plot.bars(counts, kColours[0]);
  return plot.finish();
}

std::string trace_plot(std::span<const double> draws, int chains) {
  constexpr std::size_t kMostPoints = 250;
  const std::size_t length = draws.size() / chains;
  const auto [low, high] = std::ranges::minmax(draws);
  SvgPlot plot({.label = "draw", .high = static_cast<double>(length)},
               {.label = "value", .low = low, .high = high});
  for (std::size_t chain = 0; chain < std::min<std::size_t>(chains, kColours.size()); ++chain) {
    std::vector<Point> points;
    for (std::size_t draw = 0; draw < length; draw += (length + kMostPoints - 1) / kMostPoints) {
      points.push_back({static_cast<double>(draw), draws[chain * length + draw]});
    }
    plot.line(points, kColours[chain], 0.5);
  }
  return plot.finish();
}

std::string interval_plot(std::span<const Prediction> predictions, const std::string& label) {
  constexpr int kMostPoints = 200;
  std::vector<int> order = index_range(0, static_cast<int>(predictions.size()));
  std::ranges::sort(order, {}, [&](int place) { return predictions[place].mean; });
  const int count = static_cast<int>(order.size());
  std::vector<Point> means;
  std::vector<Point> outline;
  std::vector<Point> lower;
  for (const int rank : evenly_spaced(std::min(count, kMostPoints), count)) {
    const Prediction& prediction = predictions[order[rank]];
    means.push_back({rank + 0.5, prediction.mean});
    outline.push_back({rank + 0.5, prediction.q95});
    lower.push_back({rank + 0.5, prediction.q05});
  }
  outline.insert(outline.end(), lower.rbegin(), lower.rend());
  const auto [low, high] = std::ranges::minmax(outline, {}, &Point::y);
  SvgPlot plot({.label = "rank", .high = static_cast<double>(count)},
               {.label = label, .low = low.y, .high = high.y});
  plot.area(outline, kBandColour);
  plot.line(means, kColours[0], 1.6);
  return plot.finish();
}

}  // namespace calibrant
