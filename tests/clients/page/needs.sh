# shellcheck shell=bash
# Ubuntu has no package named chromium, so one that is on the PATH already is used as it is.
command -v chromium >/dev/null || optional Chromium apt_install chromium
apt_install fonts-dejavu-core
optional pngquant apt_install pngquant # for 'make page-picture'
optional Playwright wheels_once build/outside/playwright 'playwright==1.66.*'
