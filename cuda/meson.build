cuda_found = false
cuda_sources = files('absent.c')
cuda_dep = declare_dependency()
cuda_headers_dep = declare_dependency()
