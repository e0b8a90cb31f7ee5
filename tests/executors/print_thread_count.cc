// Prints the quota and the default under a folder that stands for /, then this process's count.
#include <iostream>

#include "th/TH.h"
#include "th/thread_count.h"

int main(int, char** argv) {
  std::cout << th::cpus_in_quota(argv[1]) << ' ' << th::default_thread_count(argv[1]) << ' '
            << THGetNumThreads() << '\n';
}
