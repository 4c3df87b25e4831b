# docker build -t unskew .
# docker run -e UNSKEW_TOKEN -p 8080:8080 -v unskew:/data unskew
# docker run --rm --entrypoint cat unskew /usr/share/unskew/unskew-spark-4.1.jar >unskew-spark-4.1.jar
ARG BASE=docker.io/library/debian:12-slim

FROM $BASE AS build
WORKDIR /src
COPY scripts scripts
# The plugin is compiled against each line of Spark.
RUN scripts/install-packages build deb && scripts/spark-python 3.5.5 && scripts/spark-python 4.1.2
COPY . .
RUN make deb

FROM $BASE
COPY --from=build /src/build/unskew_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/unskew_*.deb curl \
    && rm -rf /tmp/unskew_*.deb /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin unskew \
    && install -d -o unskew -g unskew -m 700 /data
USER 10001:10001
WORKDIR /data
ENV UNSKEW_LISTEN=0.0.0.0:8080 UNSKEW_DB=/data/unskew.db
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s \
    CMD curl -fsSk --noproxy '*' "http${UNSKEW_TLS_CERT:+s}://127.0.0.1:${UNSKEW_LISTEN##*:}/healthz"
ENTRYPOINT ["unskew"]
CMD ["serve"]
