name: readline
summary: Line editing for prompts
homepage: https://www.gnu.org/software/readline/
license: GPL-3.0-or-later
versions: []

detect:
  prefixes: [/usr]
  files: [include/readline/readline.h]
  version: {file: include/readline/readline.h, match: 'RL_READLINE_VERSION.*Readline ([0-9.]+[0-9])'}
system_packages: {debian: libreadline-dev, rhel: readline-devel}
