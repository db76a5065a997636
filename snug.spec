# SPDX-License-Identifier: GPL-2.0-or-later
# Needs --define 'slurm_source DIR', the installed Slurm's source tree after its ./configure.
# tools/package --rpm sees to that.
%{!?slurm_source:%{error:define slurm_source, or run tools/package --rpm}}
%global slurm_version %(sed -n 's/^.define SLURM_VERSION_STRING "\\([0-9]*[.][0-9]*[.][0-9]*\\).*/\\1/p' '%{slurm_source}/config.h')

# The plugins are no libraries, and the one that the select plugin wraps comes with Slurm.
%global __provides_exclude_from ^%{_libdir}/snug/
%global __requires_exclude ^select_cons_tres[.]so

Name:           snug
Version:        0.3.0
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Make Slurm jobs fit their cluster (SPANK plugin and command)
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make
BuildRequires:  pkgconfig(hwloc) pkgconfig(jansson) pkgconfig(libelf) pkgconfig(zlib) libcsv-devel
BuildRequires:  slurm-devel = %{slurm_version}
BuildRequires:  slurm-slurmctld = %{slurm_version}
# Slurm compares its upstream version, so any release of that one will do.
Requires:       slurm%{?_isa} = %{slurm_version}
Requires(postun): coreutils

%description
snug lays jobs out on the fewest nodes, caps the jobs on a node, binds tasks
to cores and suspends jobs by QOS.

This package has the SPANK plugin, the snug command, the manual and the plugin
folder. Install it on every host that reads slurm.conf. It enables nothing.

%package controller
Summary:        Make Slurm jobs fit their cluster (plugins of slurmctld)
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       slurm%{?_isa} = %{slurm_version}
Requires(preun): grep

%description controller
The job_submit, select and preempt plugins of snug. Install this package on the
controller and its backups. It enables nothing.

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name} --with-slurm-source='%{slurm_source}'
%make_build

%install
%make_install

%preun controller
# Only a warning: a refusal could hold up an update of Slurm.
if [ "$1" = 0 ] && grep -Rsi -E '^[^#]*(JobSubmitPlugins|PreemptType) *=[^#]*snug' /etc/slurm >&2; then
    echo "snug: slurmctld will not start until snug is taken out of the lines above." >&2
    echo "snug: 'snug resume' resumes the jobs that snug has suspended." >&2
fi

%postun
# No Slurm command or daemon starts if a folder of PluginDir is missing, so it outlives the package.
install -d -m 755 %{_libdir}/snug

%files
%license COPYING
%{_bindir}/snug
%dir %{_libdir}/snug
%{_libdir}/snug/snug-lend
%{_libdir}/snug/spank_snug.so
%{_datadir}/bash-completion/
%{_docdir}/%{name}/
%{_mandir}/man?/snug*

%files controller
%{_libdir}/snug/job_submit_snug.so
%{_libdir}/snug/lib*_stand_in.so
%{_libdir}/snug/preempt_snug.so
%{_libdir}/snug/select_cons_tres.so
