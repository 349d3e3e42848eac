# Compiler settings for every target of the project.
function(hnbc_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${HNBC_WERROR}>:-Werror>)
  # GCC 12 sees overlapping copies in std::string's operator+ that are not there (GCC bug 105329).
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endfunction()

# hnbc_layer(<folder> SOURCES ... USES ...) makes the object library hnbc_<folder>.
# Its include path holds a link to its own folder and those of the layers that it uses, so an
# #include of any other layer does not compile.
function(hnbc_layer folder)
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  set(view ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)

  add_library(hnbc_${folder} OBJECT ${arg_SOURCES})
  hnbc_configure(hnbc_${folder})
  target_include_directories(hnbc_${folder} PUBLIC ${view} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(hnbc_${folder} PUBLIC ${arg_USES})
  target_sources(hnbc_${folder} INTERFACE $<TARGET_OBJECTS:hnbc_${folder}>)
  set_target_properties(hnbc_${folder} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()
