# shellcheck shell=bash
optional Prometheus apt_install prometheus python3-yaml
