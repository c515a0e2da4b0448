trainyard_folder(experiment USES core BATCH 13 LINKS absl::strings yaml-cpp)

# Every configs/presets/NAME.yaml is compiled in, for `extends: NAME`.
file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/presets/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
set(entries "")
foreach(preset IN LISTS presets)
  get_filename_component(preset_name ${preset} NAME_WE)
  file(READ ${preset} text)
  string(APPEND entries "{\"${preset_name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT presets.inc CONTENT "@entries@" @ONLY)
target_include_directories(trainyard_experiment PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
