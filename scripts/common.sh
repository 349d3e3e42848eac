# shellcheck shell=bash
# What the scripts share: finding or installing prerequisites, and building. Sourcing it moves to the
# top of the checkout.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

# nproc would obey OMP_NUM_THREADS, which MPI users often set to 1.
cores=$(OMP_NUM_THREADS='' nproc)

# Prerequisites go by the names of their Debian packages.
library_needs=(g++ cmake ninja-build pkgconf libboost-dev libhwy-dev libhwloc-dev nlohmann-json3-dev)
# shellcheck disable=SC2034 # used by the scripts
test_needs=(git libgtest-dev libcli11-dev)

say() { printf '\n== %s\n' "$*"; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

on_debian_12() { grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release; }

has_command() { command -v "$1" >/dev/null; }

has_header() {
  local prefixes prefix
  IFS=: read -ra prefixes <<<"/usr:/usr/local:${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do
    if [[ -e $prefix/include/$1 ]]; then return 0; fi
  done
  return 1
}

# An MPI is called openmpi or mpich, as on Debian, or default: the one whose mpicxx is on the PATH.
wrapper_of() { if [[ $1 == default ]]; then echo mpicxx; else echo "mpicxx.$1"; fi; }

# A wrapper can be installed without the headers.
has_mpi() { "$(wrapper_of "$1")" -E -x c++ -include mpi.h /dev/null &>/dev/null; }

# Prints Open MPI's name where Debian would provide it, and otherwise that of the MPI at hand.
usual_mpi() { if on_debian_12 || has_mpi openmpi; then echo openmpi; else echo default; fi; }

is_present() {
  case $1 in
    g++) has_command "${CXX:-c++}" ;;
    ninja-build) has_command ninja || { ! on_debian_12 && has_command make; } ;;
    pkgconf) has_command pkg-config ;;
    libboost-dev) has_header boost/pool/pool.hpp ;;
    libhwy-dev) has_header hwy/highway.h ;;
    libhwloc-dev) has_header hwloc.h ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    libgtest-dev) has_header gtest/gtest.h ;;
    libbenchmark-dev) has_header benchmark/benchmark.h ;;
    libsimgrid-dev) has_header simgrid/s4u.hpp ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    python3-*) dpkg-query --show --showformat='${Status}' "$1" 2>/dev/null | grep -q 'ok installed' ;;
    libclang-rt-dev) compgen -G "$(clang++ -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer*.a" >/dev/null ;;
    g++-aarch64-linux-gnu) has_command aarch64-linux-gnu-g++ ;;
    graphviz) has_command dot ;;
    libxml2-utils) has_command xmllint ;;
    lammps) has_command lmp ;;
    libopenmpi-dev) has_mpi openmpi ;;
    libmpich-dev) has_mpi mpich ;;
    mpi-default-dev) has_mpi default ;;
    iproute2) has_command ip ;;
    *) has_command "$1" ;;
  esac
}

install_packages() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    has_command sudo || die "there is no sudo; as root, run: apt-get update && apt-get install $*"
    as_root=(sudo "${as_root[@]}")
  fi
  say "Installing with apt-get: $*"
  # One unreachable third-party source fails the update, but not the install.
  "${as_root[@]}" apt-get -qq update || true
  "${as_root[@]}" apt-get -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=120 install --no-install-recommends "$@" \
    >/dev/null || die "could not install: $*"
}

# require NEED... sees to what the library needs and to these, which are packages or MPIs.
require() {
  local need missing=()
  for need in "${library_needs[@]}" "$@"; do
    case $need in
      openmpi | mpich) need=lib$need-dev ;;
      default) need='mpi-default-dev' ;;
    esac
    is_present "$need" || missing+=("$need")
  done
  if ((${#missing[@]} == 0)); then return; fi
  on_debian_12 || die "please install what Debian calls: ${missing[*]}
Libraries outside /usr and /usr/local are found through CMAKE_PREFIX_PATH, and MPI by its mpicxx."
  install_packages "${missing[@]}"
}

# Sees to the CUDA toolkit, and exports where it is. Debian's is too old, so it comes from conda-forge.
require_cuda() {
  local nvcc fetched=$PWD/build/cuda
  if ! nvcc=$(PATH=${CUDAToolkit_ROOT:-$fetched}/bin:$PATH:/usr/local/cuda/bin command -v nvcc); then
    local packages=(cuda-version=12.9 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static)
    has_command micromamba || die "please install the CUDA toolkit, 12 or later, or conda-forge's ${packages[*]}
One that is neither on the PATH nor in /usr/local/cuda is found through CUDAToolkit_ROOT."
    say "Installing with micromamba: ${packages[*]}"
    micromamba create --yes --quiet --prefix "$fetched" --channel conda-forge "${packages[@]}" >/dev/null ||
      die "could not install: ${packages[*]}"
    nvcc=$fetched/bin/nvcc
  fi
  export CUDAToolkit_ROOT=${nvcc%/bin/nvcc}
}

# check_mpi_argument "$@", for a script whose one optional argument names an MPI.
check_mpi_argument() {
  [[ $* =~ ^(openmpi|mpich|default)?$ ]] || die "usage: $(basename "$0") [openmpi | mpich | default]"
}

# configure DIRECTORY MPI [CMAKE OPTION...]
configure() {
  local directory=$1 mpi=$2
  shift 2
  if has_command ninja; then local -x CMAKE_GENERATOR=Ninja; fi
  cmake -S . -B "$directory" --log-level=WARNING -DMPI_CXX_COMPILER="$(command -v "$(wrapper_of "$mpi")")" \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache || true)" "$@"
}

# build DIRECTORY [OPTION...]
build() { cmake --build "$@" --parallel "$cores"; }

# mpiexec_of DIRECTORY prints the launcher of the MPI that it was configured for.
mpiexec_of() { sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "$1/CMakeCache.txt"; }

# For a script that starts MPI jobs itself.
export_mpi_environment() {
  set -a
  # shellcheck source=cmake/mpi.env
  source cmake/mpi.env
  set +a
}

# run_tests DIRECTORY [CTEST OPTION...]
# The tests stay on one host. Unless it is told how to send, Open MPI spends 0.2 s of each job looking for a network.
run_tests() {
  OMPI_MCA_pml=${OMPI_MCA_pml:-ob1} \
    ctest --test-dir "$@" --parallel "$cores" --timeout 300 --output-on-failure --no-tests=error
}
