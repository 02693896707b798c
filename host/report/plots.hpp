// The reports' plots: SVG for the page, and one line of blocks for the terminal.
#pragma once

#include <span>
#include <string>

#include "host/diagnostics/calibration.hpp"
#include "host/model/analysis/predictions.hpp"

namespace calibrant {

std::string rank_sparkline(const QuantityCalibration& quantity, std::int64_t ranks);

std::string ecdf_difference_plot(const QuantityCalibration& quantity, const EcdfBand& band);
std::string rank_histogram_plot(const QuantityCalibration& quantity, std::int64_t ranks);
std::string recovery_plot(const QuantityCalibration& quantity);

std::string posterior_histogram_plot(std::vector<double> draws);
// `draws` holds `chains` chains of equal length, one after another.
std::string trace_plot(std::span<const double> draws, int chains);

// The means in rising order, within their 90% intervals.
std::string interval_plot(std::span<const Prediction> predictions, const std::string& label);

}  // namespace calibrant
