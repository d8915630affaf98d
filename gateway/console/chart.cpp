#include "gateway/console/chart.h"

#include <algorithm>
#include <numeric>

namespace glovebox::gateway::console {
namespace {

constexpr double kLeft = 46;
constexpr double kWidth = 500;
constexpr double kTop = 10;
constexpr double kHeight = 150;

// The least of 2, 4, 10, 20, 40 and so on that holds every bar, so that its half is whole too.
std::int64_t scale_of(std::span<const Bar> bars) {
  std::int64_t tallest = 0;
  for (const Bar& bar : bars) tallest = std::max(tallest, std::reduce(bar.counts.begin(), bar.counts.end()));
  for (std::int64_t power = 1;; power *= 10) {
    for (const std::int64_t step : {2, 4, 10}) {
      if (step * power >= tallest) return step * power;
    }
  }
}

Html draw(std::span<const std::string_view> series, std::span<const Bar> bars) {
  const std::int64_t scale = scale_of(bars);
  const double pitch = kWidth / static_cast<double>(bars.size());
  Html shapes;
  for (const std::int64_t half : {0, 1, 2}) {
    const double y = kTop + kHeight * (1 - static_cast<double>(half) / 2);
    shapes += Html(R"(<line x1="{}" x2="{}" y1="{}" y2="{}"/><text x="{}" y="{}" text-anchor="end">{}</text>)", kLeft,
                   kLeft + kWidth, y, y, kLeft - 6, y + 4, scale / 2 * half);
  }
  for (std::size_t i = 0; i < bars.size(); ++i) {
    const double x = kLeft + pitch * static_cast<double>(i);
    double y = kTop + kHeight;
    for (std::size_t part = 0; part < series.size(); ++part) {
      const std::int64_t count = bars[i].counts[part];
      if (count == 0) continue;
      const double height = std::max(1.0, kHeight * static_cast<double>(count) / static_cast<double>(scale));
      y -= height;
      shapes += Html(R"(<rect class="is-{}" x="{}" y="{}" width="{}" height="{}"><title>{}: {} {}</title></rect>)",
                     series[part], x + pitch * 0.12, y, pitch * 0.76, height, bars[i].label, count, series[part]);
    }
    if ((bars.size() - 1 - i) % ((bars.size() + 6) / 7) != 0) continue;
    shapes += Html(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", x + pitch / 2, kTop + kHeight + 18,
                   bars[i].label);
  }
  return shapes;
}

}  // namespace

Html chart(std::string_view title, std::span<const std::string_view> series, std::span<const Bar> bars) {
  Html legend;
  Html head;
  for (const std::string_view name : series) {
    legend += Html(R"(<li class="is-{}">{}</li>)", name, name);
    head += Html(R"(<th scope="col">{}</th>)", name);
  }
  Html rows;
  for (const Bar& bar : bars) {
    rows += Html(R"(<tr><th scope="row">{}</th>)", bar.label);
    for (const std::int64_t count : bar.counts) rows += Html("<td>{}</td>", count);
  }
  return Html(
      R"(<section class="card"><h2>{}</h2><svg class="chart" viewBox="0 0 560 186" role="img" aria-label="{} over time">{}</svg>
<ul class="legend">{}</ul><details><summary>As a table</summary><table><tr><th scope="col">UTC</th>{}</tr>{}</table></details></section>)",
      title, title, draw(series, bars), legend, head, rows);
}

}  // namespace glovebox::gateway::console
