PADDING_VERSION=2.11
pad() { echo "$1"; }
