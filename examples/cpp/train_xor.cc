// Teaches a two-layer network exclusive or, through the generic C++ API.
#include <cstdio>
#include <random>
#include <vector>

#include "thnn/cpp/api.h"

namespace {

namespace nn = thnn::api;
using th::api::Tensor;

Tensor uniform(const th::api::Sizes& sizes, std::mt19937& random) {
  Tensor tensor = Tensor::uninitialized(sizes);
  float* values = tensor.mutable_data<float>();
  for (int64_t i = 0; i < tensor.numel(); ++i) values[i] = random() * 0x1p-31f - 1;
  return tensor;
}

struct Linear {
  Linear(int64_t inputs, int64_t outputs, std::mt19937& random)
      : weight(uniform({outputs, inputs}, random)), bias(uniform({outputs}, random)) {}

  const Tensor& forward(const Tensor& input) {
    nn::Linear_updateOutput(input, output, weight, bias, Tensor());
    return output;
  }

  // Adding -rate times the gradient straight to the parameters is a step of gradient descent.
  const Tensor& learn(const Tensor& input, const Tensor& grad_output, double rate) {
    nn::Linear_updateGradInput(input, grad_output, grad_input, weight);
    nn::Linear_accGradParameters(input, grad_output, nullptr, weight, bias, weight, bias, Tensor(),
                                 -rate);
    return grad_input;
  }

  Tensor weight, bias, output, grad_input;
};

void train() {
  const Tensor input = Tensor::of<float>({4, 2}, {0, 0, 0, 1, 1, 0, 1, 1});
  const Tensor target = Tensor::of<float>({4, 1}, {0, 1, 1, 0});
  std::mt19937 random(1);
  Linear first(2, 8, random), second(8, 1, random);
  Tensor hidden, grad_hidden, loss, grad_loss;
  constexpr double kRate = 0.1;

  for (int step = 1; step <= 1000; ++step) {
    nn::Tanh_updateOutput(first.forward(input), hidden);
    nn::MSECriterion_updateOutput(second.forward(hidden), target, loss, /*sizeAverage=*/true);
    nn::MSECriterion_updateGradInput(second.output, target, grad_loss, /*sizeAverage=*/true);
    nn::Tanh_updateGradInput(nullptr, second.learn(hidden, grad_loss, kRate), grad_hidden, hidden);
    first.learn(input, grad_hidden, kRate);
    if (step % 200 == 0) std::printf("step %4d  loss %.6f\n", step, loss.to_vector<double>()[0]);
  }

  const std::vector<float> answers = second.output.to_vector<float>();
  for (int row = 0; row < 4; ++row)
    std::printf("%d xor %d = %.2f\n", row / 2, row % 2, answers[row]);
}

}  // namespace

int main() {
  try {
    train();
  } catch (const th::api::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
