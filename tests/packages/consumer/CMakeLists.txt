cmake_minimum_required(VERSION 3.19)
project(consumer LANGUAGES C)
find_package(fitline 0.1 REQUIRED)

add_executable(shared slope.c)
target_link_libraries(shared PRIVATE fitline::fitline)
add_executable(static slope.c)
target_link_libraries(static PRIVATE fitline::static)
