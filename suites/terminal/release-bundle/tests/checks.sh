name=tally-2.7.1
cd "$(mktemp -d)"
for file in $name.tar.gz $name.tar.gz.sha256; do
  mv "/srv/releases/$file" . 2>/dev/null || fail "/srv/releases/$file is missing"
done
sha256sum --status -c $name.tar.gz.sha256 2>/dev/null || fail "the checksum does not hold in another folder"
mkdir unpacked && tar -xzf $name.tar.gz -C unpacked && cd unpacked || fail "the archive does not unpack"
gives "the archive" "$(find . -type f | LC_ALL=C sort | xargs)" "./$name/NOTES.txt ./$name/VERSION ./$name/tally"
holds $name/VERSION 2.7.1
