PADDING_VERSION=2.10
pad() { printf "%$2s\n" "$1" | tr ' ' .; }
