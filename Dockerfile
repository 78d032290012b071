# The `gavel` program, run by an ordinary user. See docs/containers.md.

FROM rust:1.95-slim-trixie AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked -p policy-cli \
    && cp target/release/gavel /usr/local/bin/gavel

# Not an empty image: gavel needs /bin/sh to end its servers, and a health check needs curl.
FROM debian:trixie-slim
# Debian drops a version once it is superseded, so a pinned one would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 gavel \
    && useradd --no-log-init --uid 10001 --gid gavel --create-home gavel
COPY LICENSE-APACHE LICENSE-MIT /usr/share/doc/gavel/
COPY --from=build /usr/local/bin/gavel /usr/local/bin/gavel
USER 10001:10001
WORKDIR /home/gavel
ENTRYPOINT ["gavel"]
CMD ["--help"]
