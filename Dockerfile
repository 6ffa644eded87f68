# Any Debian from 12 on. Both stages use it, so the libraries are the same in each.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages && scripts/install-packages dpkg-dev file
COPY . .
RUN cmake --preset release -DCISTERN_BUILD_TESTS=OFF \
 && cmake --build build/release --parallel "$(nproc)" --target cistern cisternctl cistern-bench \
 && cpack --config build/release/CPackConfig.cmake

# The package's own dependencies bring in the run-time libraries and the CA certificates.
FROM ${BASE}
RUN --mount=type=bind,from=build,source=/src/build/release/packages,target=/packages \
    apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /packages/cistern_*.deb \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*

LABEL org.opencontainers.image.title="Cistern" \
      org.opencontainers.image.description="Pooled access to Redis over gRPC"
# These override a configuration file. The admin port stays on loopback.
ENV CISTERN_LISTEN=0.0.0.0:50051 CISTERN_METRICS_LISTEN=0.0.0.0:9464
EXPOSE 50051 9464
USER 10001:10001
ENTRYPOINT ["cistern"]
