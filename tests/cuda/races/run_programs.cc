// run_programs PROGRAM [BARRIER]: runs one of the block programs that have barriers, without that
// one if it is given, and prints a checksum of its results.
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include "thcunn/functors.cuh"
#include "thcunn/reductions.cuh"

int main(int argc, char** argv) {
  const std::string program = argv[1];
  if (argc > 2) thc::missing_barrier = std::stoi(argv[2]);
  // Every element is 1. The long lines are cut into pieces, and the short ones share a block.
  thc::Queue queue(0);
  int64_t checksum = 0;
  for (const th::Fold fold : {th::Fold{1, 9000, 1}, th::Fold{5, 60, 1}, th::Fold{2, 300, 5}}) {
    std::vector<int64_t> in(fold.numel(), 1), out(fold.numel(), 0);
    const thc::Inputs<int64_t, 1, 1> inputs{{in.data()}};
    const auto terms = [](int64_t) { return [](int64_t, int64_t value) { return value; }; };
    const auto reduce = [&](auto finish) {
      thc::launch_reduction(queue, fold, inputs, int64_t{0}, terms, th::Plus{}, finish);
    };
    if (program == "reduce") {
      reduce(thc::StoreTotal<thc::KeepTotal<int64_t>>{{out.data()}});
    } else if (program == "sum_then_map") {
      auto for_total = [](int64_t, int64_t total) { return [=](int64_t x) { return x * total; }; };
      reduce(
          thc::MapWithTotal<thc::MapShare<int64_t, decltype(for_total)>>{{out.data(), for_total}});
    } else {
      out = in;
      queue.accumulate(out.data(), fold.numel());
    }
    checksum = std::accumulate(out.begin(), out.end(), checksum);
  }
  std::printf("%ld\n", checksum);
}
