cmake_minimum_required(VERSION 3.16)
project(allreduce CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(Gloo REQUIRED)
find_package(Threads REQUIRED)
add_executable(allreduce allreduce.cc)
target_link_libraries(allreduce gloo Threads::Threads)
