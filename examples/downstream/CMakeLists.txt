cmake_minimum_required(VERSION 3.18)
project(llm_kernels CXX)

find_package(thnn REQUIRED)
thnn_add_extension(llm HEADER llm.h SOURCES rms_norm.h rotary.h)
