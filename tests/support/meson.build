support_lib = static_library('support', 'backend.c', 'compare.c', 'frame.c', 'reference-crop.c',
  'reference-place.c', 'reference-settings.c', 'region.c', 'stage.c',
  dependencies: test_deps,
)
test_deps += declare_dependency(link_with: support_lib)
