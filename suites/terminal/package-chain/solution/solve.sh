#!/bin/bash
set -eu
add() {
  for needed in $(sed -n 's/^needs: //p' "repo/$1"); do add "$needed"; done
  ./pkg add "$1"
}
add charts
