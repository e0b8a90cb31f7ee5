// th::Call's unrolled checks and its loop, which must agree, and the record of errors.
#include <functional>
#include <thread>

#include "tests/cpp/expect.h"
#include "th/cpu_executor.h"
#include "th/entry.h"
#include "th/layout.h"

namespace {

float memory[32];

// What a call from `input` to `output` comes to: its error, or whether it stages each of the two.
template <class Count>
std::string outcome(THTensor* input, THTensor* output, Count count) {
  th::Slot slots[] = {{"input", input, TH_FLOAT, th::Role::kRead, false},
                      {"output", output, TH_FLOAT, th::Role::kOut, false}};
  std::string ways;
  th::run<th::CpuExecutor>("f", slots, count, /*elementwise=*/false, [&](th::CpuExecutor&) {
    for (th::Slot& slot : slots)
      ways += slot.call->open(slot) == slot.tensor->data ? "direct " : "staged ";
  });
  return THGetLastError() ? THGetLastError() : ways;
}

void expect_outcome(const std::function<void(THTensor&, THTensor&)>& change,
                    const std::string& expected) {
  THTensor input = th::row_major(memory, TH_FLOAT, TH_CPU, {2, 3});
  THTensor output = th::row_major(memory + 6, TH_FLOAT, TH_CPU, {2, 3});
  change(input, output);
  for (const std::string& found :
       {outcome(&input, &output, 2), outcome(&input, &output, th::Items<4, 4>())}) {
    if (found != expected) testing::report(__FILE__, __LINE__, found + ", expected " + expected);
  }
}

void both_forms_make_every_check() {
  expect_outcome([](auto&, auto&) {}, "direct direct ");
  expect_outcome([](auto& x, auto&) { x.flags = TH_READ_ONLY; }, "direct direct ");
  expect_outcome([](auto& x, auto&) { x.size[0] = 0; }, "direct direct ");
  expect_outcome([](auto& x, auto&) { x.stride[0] = 0; }, "staged direct ");
  expect_outcome([](auto&, auto& y) { y.data = memory + 5; }, "direct staged ");
  expect_outcome([](auto& x, auto&) { x.data = memory + 11; }, "direct staged ");
  expect_outcome([](auto&, auto& y) { y.data = reinterpret_cast<char*>(memory + 8) + 2; },
                 "direct staged ");
  expect_outcome([](auto&, auto& y) { y.flags = TH_READ_ONLY; },
                 "f: output is read-only, but the call writes to it");
  expect_outcome([](auto& x, auto&) { x.dtype = TH_INT; },
                 "f: input holds int32, expected float32");
  expect_outcome([](auto&, auto& y) { y.device = 0; },
                 "f: output is on cuda:0, but input is on the CPU");
  expect_outcome([](auto& x, auto&) { x.ndim = -1; },
                 "f: input: a tensor has 0 to 16 dimensions, not -1");
  expect_outcome([](auto& x, auto&) { x.size[0] = -2; },
                 "f: input: shape [-2, 3] has a negative size");
  expect_outcome(
      [](auto& x, auto&) {
        x = th::row_major(memory, TH_FLOAT, TH_CPU, {1, 1, 0});
        x.size[0] = x.size[1] = int64_t{1} << 32;
        x.stride[0] = x.stride[1] = 0;
      },
      "f: input: the size of shape [4294967296, 4294967296, 0] exceeds 64 bits");
  EXPECT(outcome(nullptr, nullptr, th::Items<4, 4>()) ==
         "f: input must be a tensor, but is missing");
}

void an_error_stays_with_its_thread() {
  THSetLastError(TH_INDEX_ERROR, "first");
  THSetLastError(TH_VALUE_ERROR, "mine");
  std::thread([] {
    EXPECT(THGetLastErrorKind() == TH_OK);
    THClearLastError();
    THSetLastError(TH_TYPE_ERROR, "theirs");
    THClearLastError();
    THClearLastError();
  }).join();
  EXPECT(THGetLastErrorKind() == TH_VALUE_ERROR);
  expect_outcome([](auto&, auto&) {}, "direct direct ");
  EXPECT(THGetLastErrorKind() == TH_OK);
}

}  // namespace

int main() {
  both_forms_make_every_check();
  an_error_stays_with_its_thread();
  return testing::failures != 0;
}
