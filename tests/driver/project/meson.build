project('answer', 'c', default_options: ['c_std=c17', 'warning_level=3', 'werror=true'])

meson.get_compiler('c').check_header('coax.h', required: true)

answer = shared_library('answer', 'answer.c', 'twice.c')
executable('program', 'main.c', link_with: answer)
