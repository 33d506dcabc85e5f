PADDING_VERSION=2.9
pad() { printf "%$2s\n" "$1"; }
