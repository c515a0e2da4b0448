# Runs during installation, and installs what `trainyard print` makes. It is given `executable`, `data` and `man`.

# Saves the document as `path` below the prefix. Further arguments are the commands of a pipeline.
macro(install_printed document path)
  get_filename_component(file "${path}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  get_filename_component(folder "$ENV{DESTDIR}${file}" DIRECTORY)
  message(STATUS "Installing: $ENV{DESTDIR}${file}")
  file(MAKE_DIRECTORY "${folder}")
  execute_process(COMMAND "${executable}" print ${document} ${ARGN} OUTPUT_FILE "$ENV{DESTDIR}${file}"
                  COMMAND_ERROR_IS_FATAL ANY)
  file(CHMOD "$ENV{DESTDIR}${file}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${file}")
endmacro()

install_printed(schema "${data}/trainyard/experiment.schema.json")
install_printed(bash "${data}/bash-completion/completions/trainyard")
# Debian's zsh looks in one folder below /usr, and in another below /usr/local.
if(CMAKE_INSTALL_PREFIX MATCHES "/usr$")
  install_printed(zsh "${data}/zsh/vendor-completions/_trainyard")
else()
  install_printed(zsh "${data}/zsh/site-functions/_trainyard")
endif()
foreach(name IN ITEMS trainyard trainyard-make-certificates trainyard-visualize)
  install_printed(man "${man}/man1/${name}.1.gz" COMMAND gzip -9n)
endforeach()
