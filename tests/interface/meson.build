executable('describe-interface', 'describe.c', dependencies: test_deps)
