#!/usr/bin/env bash
# Run the tests with a Windows build of Python, under Wine. Needs x86-64 Debian or Ubuntu,
# and micromamba.
#
#   run.sh install            install Wine, Python and the libraries into WINE_DIR
#   run.sh test [ARGUMENTS]   run pytest on a copy of the checkout; by default, folder by folder
set -euo pipefail

script=$(realpath "$0")
project=$(realpath "$(dirname "$script")/../..")
WINE_DIR=$(realpath -m "${WINE_DIR:-$project/.wine}")
export WINE_DIR WINEPREFIX=$WINE_DIR/prefix WINEARCH=win64 WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEPATH='C:\venv\Scripts'
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='  # No installers, no desktop menus.
drive=$WINEPREFIX/drive_c

# Call one of this script's functions with no network but loopback, then stop its Wine server.
# Addresses are not randomized: Debian's Wine has no preloader to reserve the fixed addresses that
# it needs, and a process does not start if its heap happens to lie on one.
offline() {
  unshare --net --map-root-user setarch --addr-no-randomize "$script" _offline "$@"
}

# Wine cannot pass every kind of Unix descriptor to a Windows program, but it can pass pipes.
# A pipeline would wait for any process that a test has left behind.
windows() {
  wine "$@" < <(:) > >(cat) 2>&1
}

download() {
  command -v micromamba >/dev/null || { echo "Install micromamba first." >&2; exit 1; }
  if ! hash wine ip ld 2>/dev/null; then
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends wine wine64 iproute2 binutils >/dev/null
  fi
  if [ ! -e "$drive/conda/python.exe" ]; then
    CONDA_OVERRIDE_WIN=10 micromamba create -y -p "$drive/conda" --platform win-64 \
      --override-channels -c conda-forge python=3.11
  fi
  rm -rf "${drive:?}/conda/lib"  # To Wine, this Unix folder and Python's `Lib` have one name.
  # pip evaluates markers for this machine, so the libraries for Windows alone are named here.
  "${PYTHON:-python3}" -m pip download -qq -d "$drive/wheels" --platform win_amd64 \
    --python-version 3.11 --only-binary=:all: "$project[test]" colorama editables filelock pywin32
}

copy_checkout() {
  rm -rf "${drive:?}/src"
  mkdir "$drive/src"
  git -C "$project" ls-files -z --cached --others --exclude-standard |
    tar -C "$project" --null --ignore-failed-read -T - -c | tar -C "$drive/src" -x
  cd "$drive/src"
}

install_python() {
  windows wineboot --init
  windows winecfg -v win10
  # Rust programs import ProcessPrng, which Wine 8 lacks. This DLL forwards it to an equivalent.
  printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' \
    >"$WINE_DIR/forward.def"
  ld -m i386pep --shared -e 0 "$WINE_DIR/forward.def" \
    -o "$drive/windows/system32/bcryptprimitives.dll"
  copy_checkout
  windows 'C:\conda\python.exe' -m venv --clear 'C:\venv'
  windows python -m pip install -q --no-index --find-links 'C:\wheels' -e '.[test]'
  cat "$project/scripts/wine/psutil_patch.py" >>"$drive/venv/Lib/site-packages/psutil/_pswindows.py"
}

run_tests() {
  local pytest=(windows python -m pytest -q --tb=short -p no:cacheprovider -m 'not ecosystems')
  local folder failed=()
  copy_checkout
  if (($#)); then
    "${pytest[@]}" "$@"
    return
  fi
  for folder in tests/*/; do
    case $folder in */real_hosts/ | */__pycache__/) continue ;; esac
    echo "$folder"
    "${pytest[@]}" "$folder" || failed+=("$folder")
  done
  ((${#failed[@]} == 0)) || { echo "Failed: ${failed[*]}"; return 1; }
}

case ${1:-} in
  install) download; offline install_python ;;
  test) offline run_tests "${@:2}" ;;
  _offline)
    ip link set lo up
    trap 'wineserver --kill || true; wineserver --wait' EXIT
    "${@:2}"
    ;;
  *) sed -n '2,6s/^# \?//p' "$script"; exit 2 ;;
esac
