# What a native plugin gets: the public headers, as the target waypost_public_interface (installed
# as waypost::plugin), and the symbols that they declare, from the executable.

set(gateway "${WAYPOST_INCLUDE_ROOT}/waypost")

# The linker's patterns for the classes and functions that a header declares. Each of those starts
# in the first column, where clang-format puts it.
function(waypost_symbol_patterns header result)
  file(READ "${header}" text)
  # The last, since any before it hold only forward declarations.
  string(REGEX MATCHALL "\nnamespace (waypost[a-z0-9_:]*) {" found "${text}")
  string(REPLACE "::" ";" namespaces "${CMAKE_MATCH_1}")
  string(REPLACE "[[nodiscard]] " "" text "${text}")
  string(REGEX MATCHALL "\n(class|struct) [A-Za-z0-9]+ " classes "${text}")
  # A return type may hold a pointer to a function, or fill the lines before the name.
  string(REGEX REPLACE "\\([A-Za-z:]*\\*\\)\\([^()]*\\)" "" text "${text}")
  string(REGEX MATCHALL "\n([A-Za-z][^\n(=;]* )?[a-z0-9_]+\\(" functions "${text}")

  set(patterns "")
  foreach(declaration IN LISTS classes functions)
    string(REGEX MATCH "([A-Za-z0-9_]+).$" found "${declaration}")
    set(mangled "")
    foreach(name ${namespaces} ${CMAKE_MATCH_1})
      string(LENGTH "${name}" length)
      string(APPEND mangled "${length}${name}")
    endforeach()
    string(APPEND patterns "  _ZN${mangled}*;\n")
    if(declaration IN_LIST classes)
      # Const members, type information and the virtual table.
      foreach(kind NK TIN TSN TVN)
        string(APPEND patterns "  _Z${kind}${mangled}*;\n")
      endforeach()
    endif()
  endforeach()
  set(${result} "${patterns}" PARENT_SCOPE)
endfunction()

set(exported "")
foreach(header ${WAYPOST_PLUGIN_HEADERS})
  string(REGEX MATCH "^[^/]+" folder "${header}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${gateway}/${header}")
  waypost_symbol_patterns("${gateway}/${header}" patterns)
  string(APPEND exported "${patterns}")
  # All of the layer, so that what the gateway does not use itself is there too.
  set_property(TARGET waypost PROPERTY LINK_LIBRARY_OVERRIDE_waypost_${folder} WHOLE_ARCHIVE)
endforeach()

set(symbol_list "${PROJECT_BINARY_DIR}/public-symbols.list")
file(CONFIGURE OUTPUT "${symbol_list}" CONTENT "{\n${exported}};\n")
target_link_options(waypost PRIVATE "LINKER:--dynamic-list=${symbol_list}")
set_property(TARGET waypost APPEND PROPERTY LINK_DEPENDS "${symbol_list}")

add_library(waypost_public_interface INTERFACE)
set_target_properties(waypost_public_interface PROPERTIES EXPORT_NAME plugin)
target_include_directories(waypost_public_interface INTERFACE "$<BUILD_INTERFACE:${WAYPOST_INCLUDE_ROOT}>")
target_compile_features(waypost_public_interface INTERFACE cxx_std_20)
# Otherwise the loader would have a reloaded library share its inline statics with the old one.
target_compile_options(waypost_public_interface INTERFACE -fvisibility=hidden)
