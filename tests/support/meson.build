support_lib = static_library('support', 'backend.c', dependencies: test_deps)
test_deps += declare_dependency(link_with: support_lib)
