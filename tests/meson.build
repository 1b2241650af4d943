# A program's name says how it is run: test-* once, backend-test-* once for each back end, and
# cuda-test-* on the GPU alone.
test_deps = [crops_dep, gst_check_dep, gst_base_dep, gst_video_dep, gst_app_dep, m_dep]
# -Dwerror=true is for the product's source.
test_deps += declare_dependency(compile_args: '-Wno-error')
if get_option('b_sanitize').contains('address')
  test_deps += declare_dependency(sources: files('lsan.c'))
endif
subdir('support')
subdir('unit')
subdir('element')
subdir('regions')
subdir('output')
subdir('endurance')
subdir('interface')
subdir('fuzz')
subdir('bench')
