#include <iostream>
#include <vector>

#include "llm_cc.h"

using th::api::Tensor;

template <class T>
bool normalises() {
  const Tensor input = Tensor::of<T>({2}, {3, -3}), weight = Tensor::of<T>({2}, {1, 2});
  Tensor output(input.dtype()), scale(input.dtype());
  llm::api::rms_norm(input, weight, output, scale, 7);
  return output.to_vector<T>() == std::vector<T>{0.75, -1.5};
}

bool refuses_integers() {
  try {
    llm::api::rotary(Tensor(TH_INT), Tensor(TH_INT), Tensor(TH_INT));
  } catch (const th::api::Error& error) {
    std::cout << error.what() << '\n';
    return error.kind() == TH_TYPE_ERROR;
  }
  return false;
}

int main() { return !(normalises<float>() && normalises<double>() && refuses_integers()); }
