export BUILD_JOBS=3
. ~/.bashrc
