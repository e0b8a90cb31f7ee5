#pragma once

#include "families/base.h"

namespace counting {

template <class T, class Exec>
int previous(Exec&) {
  return base() - 1;
}

}  // namespace counting
