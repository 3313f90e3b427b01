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

foreach(name derivatives logistic_regression curve_fit ode_parameters attention custom_derivative)
  add_executable(${name} engine/${name}.cpp)
  target_link_libraries(${name} PRIVATE tanml::autodiff)
endforeach()

foreach(name train_and_predict custom_kernel custom_head custom_predictor new_algorithm)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE tanml::meta)
endforeach()

add_executable(forecast_page forecast_page.cpp)
target_link_libraries(forecast_page PRIVATE tanml::report)
