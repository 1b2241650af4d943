# Meson's own CUDA language links the shared runtime and misses headers, so nvcc is a command here.
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
cuda_found = nvcc.found()
cudnn_found = false
cuda_sources = files('absent.c')
cuda_dep = declare_dependency()

if cuda_found
  toolkit = run_command(files('toolkit'), nvcc, check: true).stdout().split('\n')
  cuda_version = toolkit[0]
  if cuda_version.version_compare('< 12.1')
    assert(not get_option('cuda').enabled(), 'CUDA 12.1 or later is needed; nvcc is ' + cuda_version)
    warning('Building for the CPU alone: CUDA 12.1 or later is needed; nvcc is ' + cuda_version)
    cuda_found = false
  endif
endif

if cuda_found
  # A distribution's toolkit lies in the compiler's own folders, whose order must not change.
  cuda_headers_dep = declare_dependency(
    compile_args: toolkit[1] == '/usr' ? [] : ['-isystem', toolkit[1] / 'include'])
  cuda_lib_dirs = [toolkit[1] / 'lib64', toolkit[1] / 'lib']
  cuda_dep = declare_dependency(dependencies: [
    cuda_headers_dep,
    cc.find_library('cudart_static', dirs: cuda_lib_dirs),
    cc.find_library('dl', required: false),
    cc.find_library('rt', required: false),
  ])

  nvcc_command = [nvcc, '-c', '@INPUT@', '-o', '@OUTPUT@', '-MD', '-MF', '@DEPFILE@', '-O3',
    '-std=c++17', '-I', meson.project_source_root(),
    '-Xcompiler', '-fPIC,-fno-exceptions,-fno-threadsafe-statics,-fvisibility=hidden']
  archs = get_option('cuda-archs')
  if archs.length() == 0
    known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
    # 87 and 110 are Jetsons, which run no other GPU's machine code.
    foreach arch : ['75', '80', '86', '87', '89', '90', '100', '110', '120']
      archs += known.contains('sm_' + arch) ? [arch] : []
    endforeach
  endif
  foreach arch : archs
    nvcc_command += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  endforeach
  # Any other GPU compiles the newest of these that is not newer than itself, at first use.
  foreach arch : archs.length() > 1 ? [archs[0], archs[-1]] : archs
    nvcc_command += '-gencode=arch=compute_@0@,code=compute_@0@'.format(arch)
  endforeach
  if get_option('werror')
    nvcc_command += ['-Werror', 'all-warnings']
  endif

  cuda_sources = files('backend.c', 'crop.c', 'driver.c', 'tiles/cut.c', 'tiles/schedule.c')
  foreach name : ['crop-cv2-uint8', 'crop-map', 'crop-pil-cubic', 'crop-planes', 'crop-sampled',
                  'crop-upright', 'crop-warped', 'elementwise', 'gather', 'load']
    cuda_sources += custom_target(name, input: 'kernels' / name + '.cu', output: name + '.o',
      depfile: name + '.d', command: nvcc_command)
  endforeach

  cuda_sources += [files('model/model.c'), custom_target('model-kernels', input: 'model/kernels.cu',
    output: 'model-kernels.o', depfile: 'model-kernels.d', command: nvcc_command)]

  cudnn_found = cc.has_header_symbol('cudnn.h', 'CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP',
    dependencies: cuda_headers_dep, required: get_option('cudnn'))
  cuda_sources += cudnn_found ? files('conv/conv.c', 'conv/cudnn-graph.c', 'conv/cudnn-library.c') : files('conv/conv-absent.c')
endif

config.set('HAVE_CUDNN', cudnn_found)
summary({'CUDA back end': cuda_found, 'Convolution through cuDNN': cudnn_found}, bool_yn: true)
