#pragma once

#include "families/base.h"

namespace counting {

template <class T, class Exec>
int next(Exec&) {
  return base() + 1;
}

}  // namespace counting
