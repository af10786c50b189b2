#!/bin/sh
# Unpacks Debian 13's Blender into FOLDER/root, and writes FOLDER/bin/blender, which runs it there with its own Python
# and C++ compiler. It sees /tmp and the current folder of this machine. Needs mmdebstrap and bubblewrap.
set -eu

for program in mmdebstrap bwrap; do
  command -v $program >/dev/null || { echo "$program is missing: apt-get install mmdebstrap bubblewrap" >&2; exit 1; }
done
folder=${1:?usage: debian-blender.sh FOLDER}
rm -rf "$folder/root" "$folder/bin/blender"
mkdir -p "$folder/bin"

# Unpacking without configuring needs no privileges and takes a fraction of the time.
packages=base-files,dash,libc-bin,blender,python3-numpy,python3-requests,g++,libgl1,libgl1-mesa-dri,libglx-mesa0
mmdebstrap --quiet --mode=chrootless --variant=extract --include=$packages trixie "$folder/root"
# These two are found through links that only configuring makes.
printf '/usr/lib/x86_64-linux-gnu/%s\n' blas lapack >"$folder/root/etc/ld.so.conf.d/algebra.conf"
bwrap --bind "$folder/root" / /usr/sbin/ldconfig

cat >"$folder/draft" <<'SCRIPT'
#!/bin/sh
exec bwrap --die-with-parent --bind "$(dirname "$0")/../root" / --proc /proc --dev /dev --bind /tmp /tmp \
  --bind "$PWD" "$PWD" --setenv PATH /usr/bin --unsetenv CXX /usr/bin/blender "$@"
SCRIPT
chmod +x "$folder/draft"
mv "$folder/draft" "$folder/bin/blender"
