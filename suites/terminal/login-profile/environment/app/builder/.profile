export BUILD_JOBS=1
