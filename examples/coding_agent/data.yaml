# Where the agent works. A pattern, such as "{/home,/Users}/*/src/*", serves a whole team: each
# session then keeps to the folder that it is in.
workspace: /home/dev/project

# Outside it, the file tools may use only what Claude Code keeps for itself.
own_files: ["**/.claude/plans/*.md", "**/.claude/projects/*/memory/*.md", "**/tmp/claude-*/**"]

# Names of files and folders, at any depth and in any case.
secret_files: &secrets # denied; a wildcard that could match one is held
  [.env, .env.*, .env.local, .env.development, .env.production, .env.staging, .env.test,
   "*.env", .envrc,
   "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.tfstate", id_rsa, id_dsa, id_ecdsa, id_ed25519,
   .ssh, .aws, .gnupg, .kube, .netrc, .npmrc, .pypirc, .pgpass, .git-credentials]
grep_skips: *secrets # the hook adds these to each Grep, as globs to leave out
suspect_files: # held when they are named
  [secrets, .secrets, "*secret*.{json,yaml,yml,toml,txt}", "*.secret", credentials,
   "*credentials*.{json,yaml,yml,toml,txt}", "service?account*.json", auth.json, token.json,
   "*.tfvars", "*.tfstate.*", kubeconfig, "*.keystore", "*.ppk", "*.p8", .htpasswd, .dev.vars,
   database.yml, local_settings.py, local.settings.json, local.properties, wp-config.php,
   secrets.py, .flaskenv, "*-adminsdk-*.json", "{deploy,private}[-_]key", "*.gpg", "*.kdbx", "*.keytab",
   .azure, .boto, .docker, .dockercfg, .my.cnf, .s3cfg, .sentryclirc, .terraformrc, .vault-token,
   .yarnrc.yml, hosts.yml, ".*_history"]
not_secret: ["*.example", "*.sample", "*.template"]
control_files: [.claude, .git, .mcp.json] # they say what the agent may do, or run at a commit
ignore_files: [.gitignore, .ignore, .rgignore] # searches skip what they list, so a change is held
scratch_files: ["*.log", "*.out", "*.tmp"] # all that `>` and `tee` may write
built_names: # what else a program may be told to write, with an option such as -o
  [bin, build, coverage, dist, htmlcov, out, reports, target, "*.o",
   "{coverage,junit,report,results}*.{html,json,xml}"]
source_names: # where no secrets are kept, so that `grep -r` may read it all
  [app, cmd, components, doc, docs, include, internal, lib, pkg, spec, src, test, tests,
   "*.{c,cpp,cs,go,h,java,js,jsx,md,php,py,rb,rs,ts,tsx}"]

# Variables that a command may set. The short ones are for loops.
variables:
  [CI, DEBUG, NO_COLOR, FORCE_COLOR, LANG, LC_*, TZ, NODE_ENV, RAILS_ENV, RUST_BACKTRACE, RUST_LOG,
   PYTHONPATH, PYTHONUNBUFFERED, PYTHONDONTWRITEBYTECODE, DJANGO_SETTINGS_MODULE, CGO_ENABLED, GOOS,
   GOARCH, "[a-z]", file, dir, name, pkg]

# Options that name a file to write, in any listed program.
output_options:
  [--out, --outDir, --outFile, --output, --output-file, --outputFile, --junitxml, --junit-xml,
   --log-file, --target-dir, -coverprofile, -cpuprofile, -memprofile]

# What may stand before a program's name.
program_folders: [/bin/, /usr/bin/, .venv/bin/, venv/bin/, node_modules/.bin/, vendor/bin/]
launchers:
  python: [python -m, python3 -m, uv run, uv run python -m, uv run --frozen,
           uv run --no-sync, poetry run, pipenv run, pdm run]
  node: [npx, npx --no-install, pnpm exec, pnpm, yarn]
  ruby: [bundle exec]

# The programs that run unasked, if every path in their arguments is in the workspace and no secret.
#   only:     the arguments must have one of these forms. `a|b` is either word, `*` is any
#             characters of a word, a last `a|b...` is any number of those, and a last `...` is
#             any more words. Left out: any arguments
#   before:   forms that may come first, such as an option in front of a subcommand
#   unless:   options that hold it, also when they are bundled (-uo) or shortened (--out). One
#             with a `*` is a pattern for any word
#   valued:   options that take a value, which is then no target and no bundle of options
#   targets:  each word that is no option must be one of these
#   outputs:  its own options that name a file to write, beside `output_options`
#   launcher: it may also be run through these launchers
#   takes:    what its arguments are, if not files that it reads: `names` of files that it does not
#             open, `text`, `new` files, or `scratch` files that it overwrites
commands:
  # Reading
  awk: {} # with a plain script, as for jq and sed: see arguments.rego
  cat: {}
  cmp: {}
  column: {}
  comm: {}
  cut: {}
  diff: {unless: [-r, --recursive]}
  egrep: {unless: [-d, -r, -R, --directories, --recursive, --dereference-recursive]}
  file: {unless: [-C, --compile, -f, --files-from]}
  grep: {unless: [-d, --directories]}
  head: {}
  hexdump: {}
  json.tool: {launcher: python, only: ["", "*"]} # its second file is overwritten
  jq: {}
  md5sum: {}
  nl: {}
  od: {}
  paste: {}
  rev: {}
  rg:
    unless: [-u, --unrestricted, -., --hidden, --no-ignore, --ignore-file, --pre, --hostname-bin]
    valued: [-g, -t]
  sed: {}
  sha1sum: {}
  sha256sum: {}
  shasum: {}
  sort: {unless: [-o, --output, --compress-program, --files0-from]}
  strings: {}
  tac: {}
  tail: {}
  tar: {only: ["-tf|-tvf|-tzf|-tvzf|-tzvf|tf|tvf|tzf *"], unless: ["*:*"]} # host:file is remote
  uniq: {only: ["-*..."]} # as for json.tool
  unzip: {only: ["-l *"]}
  xxd: {only: ["", "*"]} # as for json.tool

  # Looking around
  basename: {takes: names}
  cd: {takes: names}
  df: {takes: names}
  dirname: {takes: names}
  du: {takes: names, unless: [--files0-from]}
  fd: {takes: names, unless: [-x, -X, --exec]}
  find: {takes: names, unless: [-delete, -exec, -ok, -fprint, -fls, -files0-from]}
  ls: {takes: names}
  readlink: {takes: names}
  realpath: {takes: names}
  stat: {takes: names}
  test: {takes: names, unless: [-v]}
  tree: {takes: names, unless: [-o, -R, --fromfile]}
  wc: {takes: names, unless: [--files0-from]}

  # The shell's small change
  command: {only: ["-v ..."]}
  date: {only: ["", "-u|-I|+*", "-u +*"]}
  echo: {takes: text}
  exit: {}
  "false": {}
  hostname: {only: [""]}
  id: {}
  mkdir: {takes: new}
  nproc: {}
  printf: {takes: text}
  pwd: {}
  seq: {}
  set: {}
  sleep: {}
  source: {only: [".venv/bin/activate|venv/bin/activate"]}
  tee: {takes: scratch}
  touch: {takes: new}
  tr: {takes: text}
  "true": {}
  type: {}
  uname: {}
  which: {}
  whoami: {}

  git:
    before: [--no-pager, -c color.ui=*|core.pager=cat]
    only:
      - status|diff|log|show|blame|grep|shortlog|describe|show-ref|diff-tree|check-ignore ...
      - ls-files|ls-tree|rev-parse|rev-list|merge-base|for-each-ref|cherry|name-rev|range-diff ...
      - cat-file|count-objects ...
      - symbolic-ref --short HEAD
      - --version
      - branch -a|-r|-v|-vv|-av|-avv|--all|--list|--show-current|--merged|--no-merged|--sort=*...
      - branch|tag --list|--contains|--merged *
      - tag -l|-n|--list|--sort=*...
      - reflog --oneline|-n|-[0-9]*|[0-9]*...
      - remote -v...
      - remote get-url *
      - submodule status
      - apply --check|--stat *
      - stash|worktree list
      - stash show ...
      - config user.name|user.email
      - config --get user.name|user.email
      - add|commit ...
      - checkout -b *
      - switch -c *
    unless: [--output, --ext-diff, --no-index, --untracked, --no-exclude-standard, -O,
             --open-files-in-pager, -f, --force, --amend, --no-verify, --apply]
    valued: [-S]

  # Building and testing. These run the project's own code, which the agent can edit.
  make:
    targets:
      [all, build, check, clean, compile, coverage, docs, fmt, format, help, lint, test, tests,
       test-*, typecheck, "[0-9]"]
    valued: [-C]
    unless: [-E, --eval, -f, --file, --makefile]
  just: {only: [-l|--list|build|check|fmt|lint|test]}
  meson: {only: [compile|test, compile|test -C *]}
  cmake: {unless: [-E, -P, --install, --target, -t], valued: [-D, -G], outputs: [-B]}
  ctest: {unless: [-S, -D, --script, --dashboard, --build-and-test], valued: [-R], outputs: [-O]}
  ninja: {targets: [all, clean, test], valued: [-C, -j], unless: [-f, -t]}
  cc: &cc {unless: [-wrapper, -fplugin, -specs], outputs: [-o, -MF]}
  clang: *cc
  clang++: *cc
  g++: *cc
  gcc: *cc
  bash: {only: ["-n *"]}
  clang-format: {unless: [--files]}
  shellcheck: {}
  hadolint: {}
  yamllint: {}
  pre-commit: {launcher: python, only: [run ...]}
  terraform: {only: [fmt|validate ...], unless: [-diff]} # which would show *.tfvars
  docker: {only: [--version]}

  python: &python {launcher: python, only: [--version|-V, manage.py test|check ...]}
  python3: *python
  pytest:
    launcher: python
    unless: [--basetemp, --pastebin, "*{annotate,html,json,lcov,markdown,xml}:*"] # --cov-report's file
  unittest: {launcher: python}
  doctest: {launcher: python}
  py_compile: {launcher: python}
  compileall: {launcher: python}
  build: {launcher: python, outputs: [-o, --outdir]}
  coverage:
    launcher: python
    only: [report|html|xml ..., run -m pytest|unittest ...]
    outputs: [-d, -o]
  bandit: {launcher: python, outputs: [-o]}
  black: {launcher: python}
  flake8: {launcher: python}
  isort: {launcher: python}
  mypy: {launcher: python, unless: [--install-types]}
  pylint: {launcher: python, unless: [--init-hook]}
  pyright: {launcher: python}
  ruff: {launcher: python, outputs: [-o]}
  tox: {launcher: python, only: ["", "-e *"], targets: [py, "py3{?,??}", lint, type]}
  pip: &pip {launcher: python, only: [--version|list|freeze|check, show ...]}
  pip3: *pip
  uv: {only: [--version|build|tree, pip list|freeze|check, pip show ...]}
  poetry: {only: [--version|build|check|show]}
  mkdocs: {launcher: python, only: [build -s|--strict...]}

  node: {only: [--version|-v, --check *, --test ...], unless: [-e, -p, --eval, --print, --import]}
  npm:
    before: [-s|--silent|--workspaces, -w|--workspace|--prefix *]
    only: &scripts
      - t|test|build|lint|format|typecheck|ls|list|why|--version|-v ...
      - run
      - run compile|coverage|tsc ...
      - run test|test:*|build|build:*|lint|lint:*|typecheck|type-check|check|format|format:* ...
    unless: &settings [--script-shell, --node-options, -g, --global]
  pnpm: {before: [-r|-s|-w|--filter=*, -C|-F|--filter *], only: *scripts, unless: *settings}
  yarn: {before: [-s, workspace|--cwd *], only: *scripts, unless: *settings}
  bun: {only: [--version, test ..., run build|lint|test|typecheck]}
  deno: {only: [--version, check|fmt|lint|test ...], unless: ["*://*", "{jsr,npm}:*"]}
  biome: {launcher: node, only: [check|format|lint ...]}
  eslint: {launcher: node, unless: [--init], outputs: [-o]}
  jest: {launcher: node}
  markdownlint: {launcher: node, outputs: [-o]}
  mocha: {launcher: node}
  next: {launcher: node, only: [build|lint]}
  playwright: {launcher: node, only: [test ...]}
  prettier: {launcher: node}
  stylelint: {launcher: node, outputs: [-o]}
  tsc: {launcher: node}
  turbo: {launcher: node, only: [run build|lint|test|typecheck...]}
  vite: {launcher: node, only: [build ...]}
  vitest: {launcher: node}
  webpack: {launcher: node, only: ["", --mode *]}

  cargo:
    before: [+stable|+nightly]
    only: [build|check|test|clippy|fmt|doc|bench|tree|metadata|--version ..., nextest run ...]
    unless: [--config, -Z, --open]
  rustfmt: {}
  rustc: {only: [--version]}
  go:
    only:
      - build|test|vet|fmt|list|doc|version ...
      - env GOARCH|GOMOD|GOOS|GOPATH|GOROOT|GOVERSION...
      - mod graph|verify
      - tool cover -func=*
    unless: [-exec, -toolexec, -vettool, -m, "*@*"] # a package with a version is downloaded
    outputs: [-o]
  gofmt: {}
  golangci-lint: {only: [run ...]}
  staticcheck: {}

  java: {only: [-version|--version]}
  javac: {outputs: [-d]}
  sbt: {only: [compile|test]}
  mvn: &maven {targets: [clean, compile, test, test-compile, package, verify], valued: [-pl]}
  ./mvnw: *maven
  gradle: &gradle
    targets: [assemble, build, check, clean, compileJava, compileKotlin, test, "*:test", "*:build"]
    valued: [--tests]
    unless: [-I, --init-script, --scan]
  ./gradlew: *gradle
  dotnet: {only: [build|format|test|--version ...], outputs: [-o]}
  swift: {only: [build|test|--version ...]}
  mix: {only: [compile|format|test ...]}
  zig: {only: [build, build test]}
  dart: &dart {only: [analyze|format|test|--version ...]}
  flutter: *dart
  php: {only: [--version|-v, -l *, artisan test]}
  composer: {only: [test|lint|validate|--version]}
  phpunit: {}
  ruby: {only: [--version|-v, -c *]}
  rake: {launcher: ruby, only: [spec|test]}
  rails: &rails {launcher: ruby, only: [test ...]}
  bin/rails: *rails
  rspec: {launcher: ruby, outputs: [-o]}
  rubocop: {launcher: ruby, outputs: [-o]}
