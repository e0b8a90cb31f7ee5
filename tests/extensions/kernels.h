#pragma once

extern "C" int dependency_function();
int dependency_static();

namespace same {

template <class T, class Exec>
int from_template(Exec&) {
  return NUMBER;
}

template <class T, class Exec>
int from_function(Exec&) {
  return dependency_function();
}

template <class T, class Exec>
int from_static(Exec&) {
  return dependency_static();
}

}  // namespace same
