# The two faces, installing and packaging.
install(TARGETS gpuvet RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
foreach(face deviceQuery bandwidthTest)
  add_custom_command(TARGET gpuvet POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E create_symlink gpuvet ${PROJECT_BINARY_DIR}/${face})
  install(FILES ${PROJECT_BINARY_DIR}/${face} DESTINATION ${CMAKE_INSTALL_BINDIR})
endforeach()
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
