subdir('cpu')
if cuda_found
  subdir('gpu')
endif
