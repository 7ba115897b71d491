# One image a service: Debian's base and Debian's packages, nothing else.
ARG BASE
FROM $BASE
ARG PACKAGES
RUN printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d \
 && mkdir -p /usr/share/man/man1 \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends nftables $PACKAGES \
 && apt-get clean && rm -rf /var/lib/apt/lists/*
