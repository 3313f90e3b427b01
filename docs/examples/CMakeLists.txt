# A project of its own, to copy. It uses an installed tanml, or builds one from -DTANML_GIT_URL=...
cmake_minimum_required(VERSION 3.25)
project(tanml_examples LANGUAGES CXX)

if(TANML_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tanml GIT_REPOSITORY ${TANML_GIT_URL} GIT_TAG ${TANML_GIT_TAG})
  FetchContent_MakeAvailable(tanml)
elseif(NOT TARGET tanml::meta)
  find_package(tanml 0.1 REQUIRED)
endif()

add_executable(derivatives derivatives.cpp)
target_link_libraries(derivatives PRIVATE tanml::autodiff)

add_executable(train_and_predict train_and_predict.cpp)
target_link_libraries(train_and_predict PRIVATE tanml::meta)

add_executable(custom_kernel custom_kernel.cpp)
target_link_libraries(custom_kernel PRIVATE tanml::meta)

add_executable(custom_head custom_head.cpp)
target_link_libraries(custom_head PRIVATE tanml::meta)
