# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Installs the programs that the jobs run, and builds their inputs in $APPS_BUILD.

# shellcheck source=../../tools/lib/packages.sh
source "$SNUG_ROOT/tools/lib/packages.sh"

APPS=$SNUG_ROOT/test/apps
export APPS_BUILD=$SNUG_BUILD/apps

# make_module NAME MPIRUN COMPILER-FLAG...: a folder for PATH, as `module load` would add.
make_module() {
    local folder=$APPS_BUILD/modules/$1
    mkdir -p "$folder"
    printf '#!/bin/sh\nexec %q "$@"\n' "$2" | install /dev/stdin "$folder/mpirun"
    cc -O2 -fopenmp -o "$folder/hybrid" "$APPS/programs/hybrid.c" "${@:3}"
}

# shellcheck disable=SC2046 # several flags
make_modules() {
    local conda=$APPS_BUILD/conda
    make_module openmpi4 "$(command -v mpirun.openmpi)" $(pkgconf --cflags --libs ompi-c)
    make_module mpich "$(command -v mpiexec.mpich)" $(pkgconf --cflags --libs mpich)
    if ! command -v micromamba >/dev/null; then
        say "without micromamba, the jobs for Open MPI 5 are skipped"
        return
    fi
    [[ -x $conda/bin/mpirun ]] || logged "$APPS_BUILD/conda.log" \
        micromamba create --yes --prefix "$conda" --override-channels --channel conda-forge openmpi=5
    make_module openmpi5 "$conda/bin/mpirun" -I"$conda/include" -L"$conda/lib" -Wl,-rpath,"$conda/lib" -lmpi
}

make_water() (
    [[ ! -e $APPS_BUILD/water.tpr ]] || exit 0
    cd "$APPS_BUILD" || exit
    export GMX_MAXBACKUP=-1
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' '[ system ]' water \
        '[ molecules ]' >topol.top
    printf '%s\n' 'dt = 0.002' 'coulombtype = reaction-field' 'constraints = h-bonds' >grompp.mdp
    # Two edges of the pattern, so that no molecules overlap at the box's faces.
    logged water.log gmx solvate -cs spc216 -box 3.72412 -o conf.gro -p topol.top
    logged water.log gmx grompp -o water.tpr
)

set_up_apps() {
    ensure_packages openmpi-bin libopenmpi-dev mpich libmpich-dev gromacs lammps libopenblas0-pthread \
        python3-{numpy,torch,sklearn,distributed} r-base-core r-cran-parallelly
    mkdir -p "$APPS_BUILD"
    make_modules
    make_water
}
