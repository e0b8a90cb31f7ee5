#include "families/base.h"

int base() { return 7; }
