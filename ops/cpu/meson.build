ops_libs += static_library('cpu', 'backend.c',
  include_directories: root_inc,
  dependencies: ops_deps,
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=3'],
  pic: true,
)
