PADDING_VERSION=3.0
pad() { printf "%$1s\n" "$2" | tr ' ' .; }
