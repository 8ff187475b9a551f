# For training or a GPU: --build-arg DOCKER_BASE_IMAGE=docker.io/ocrd/core-cuda-torch:v3.13.3 --build-arg EXTRAS='[train]'
ARG DOCKER_BASE_IMAGE=docker.io/ocrd/core:v3.13.3
FROM $DOCKER_BASE_IMAGE
ARG VCS_REF
ARG BUILD_DATE
ARG EXTRAS
LABEL \
    org.label-schema.vcs-ref=$VCS_REF \
    org.label-schema.vcs-url="https://example.org/ocrd_histclf" \
    org.label-schema.build-date=$BUILD_DATE \
    org.opencontainers.image.title="ocrd_histclf" \
    org.opencontainers.image.description="Script, font, date and place of historical documents, with layout, stamps, text and export" \
    org.opencontainers.image.source="https://example.org/ocrd_histclf" \
    org.opencontainers.image.licenses="Apache-2.0" \
    org.opencontainers.image.revision=$VCS_REF \
    org.opencontainers.image.created=$BUILD_DATE \
    org.opencontainers.image.base.name=ocrd/core

ENV DEBIAN_FRONTEND=noninteractive \
    PYTHONIOENCODING=utf8 \
    LANG=C.UTF-8 \
    XDG_DATA_HOME=/usr/local/share \
    XDG_CONFIG_HOME=/usr/local/share/ocrd-resources

# The base image has Python 3.10, which is too old.
RUN pip install --no-cache-dir uv \
    && UV_PYTHON_INSTALL_DIR=/opt/python uv venv --no-cache --seed --python 3.12 /opt/ocrd_histclf
ENV PATH=/opt/ocrd_histclf/bin:$PATH

WORKDIR /build/ocrd_histclf
COPY pyproject.toml setup.py README.md LICENSE ./
COPY ocrd_histclf ocrd_histclf
COPY plugins plugins
RUN pip install --no-cache-dir ".$EXTRAS" \
    && ocrd ocrd-tool ocrd_histclf/ocrd-tool.json dump-tools > "$(dirname "$(ocrd bashlib filename)")/ocrd-all-tool.json" \
    && rm -rf /build/ocrd_histclf

WORKDIR /data
VOLUME /data
