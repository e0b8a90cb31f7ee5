#include "families/counting.h"

int main() { return COUNT_Intnext() != 8 || COUNT_Intprevious() != 6; }
