#!/bin/sh
# Builds an archive in dist/ for each OS/ARCH named, and their checksums.
set -eu

rm -rf dist
for platform; do
	name=lockbench-${platform%/*}-${platform#*/}
	echo "Building dist/$name.tar.gz" >&2
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
		go build -trimpath -buildvcs=auto -ldflags='-s -w' -o "dist/$name/bench" ./cmd/bench
	cp -R LICENSE README.md CHANGELOG.md docs examples "dist/$name"
	tar -czf "dist/$name.tar.gz" -C dist "$name"
	rm -r "dist/$name"
done
cd dist
shasum -a 256 -- *.tar.gz >SHA256SUMS
