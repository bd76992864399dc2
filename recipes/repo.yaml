format: 1
# Recipes that describe a compiler, most wanted first.
compilers: [gcc, clang]
