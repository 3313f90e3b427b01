// Forecasts two quarters for 12 shops, says how well that went in the past, and writes a page of it.
#include <tanml/meta/forecast.hpp>
#include <tanml/report/pages.hpp>

#include <fstream>
#include <iostream>
#include <sstream>

using namespace tanml::meta;

int main() try {
  std::stringstream sales;
  sales << "shop,quarter,sales\n";
  for (int shop = 0; shop < 12; ++shop) {
    for (int step = 0; step < 16; ++step)
      sales << shop << ',' << 2020 + step / 4 << 'Q' << 1 + step % 4 << ',' << 100 + shop * step << '\n';
  }
  const Table table = Table::read(sales, "sales", {.task = "shop", .targets = {"sales"}, .order = "quarter"});
  const JudgedForecast judged = forecast(table, {.horizon = 2, .origins = 1}, {.iterations = 100});

  judged.rows.write_predictions(std::cout, judged.predictions);
  std::cout << "RMSE in the back-test: " << judged.backtests.at(0).overall.model.rmse << '\n';
  std::ofstream("forecast.html") << tanml::report::forecast_page(judged, {.source = "sales"});
} catch (const tanml::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
