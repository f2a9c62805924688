# UNTESTED: no container engine has built this file. docs/installing.md says how it is meant to be used.
FROM rust:1.100-trixie AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:trixie-slim
RUN useradd --system --uid 999 --user-group --home-dir /var/lib/helenus helenus \
    && install -d -o helenus -g helenus -m 0700 /var/lib/helenus \
    && ln -s helenus /usr/local/bin/nodetool
COPY --from=build /src/target/release/helenus /usr/local/bin/

# As in Cassandra's image. These addresses are not loopback, so the node needs --auth or --insecure.
ENV CASSANDRA_LISTEN_ADDRESS=auto CASSANDRA_RPC_ADDRESS=0.0.0.0
USER 999:999
WORKDIR /var/lib/helenus
VOLUME /var/lib/helenus
EXPOSE 7000 9042
ENTRYPOINT ["helenus"]
CMD ["serve"]
