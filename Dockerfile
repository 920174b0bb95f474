# The team server. It needs no model, since clients send their own vectors.
FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release -p claude-mem-cli
RUN mkdir /notices && cp LICENSE /notices && python3 release/notices.py /notices

FROM debian:trixie-slim
# The certificates are for a database behind TLS, and curl is for the health check.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 memory
COPY --from=build /source/target/release/claude-mem /usr/local/bin/
COPY --from=build /notices /usr/share/doc/claude-mem
# A number, so that Kubernetes can tell that it is not root.
USER 10001
ENV HOME=/home/memory
WORKDIR /home/memory
EXPOSE 7743
HEALTHCHECK --interval=10s CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:7743/healthz"]
ENTRYPOINT ["claude-mem"]
# It reads CLAUDE_MEM_DATABASE_URL.
CMD ["serve", "--listen", "0.0.0.0:7743"]
