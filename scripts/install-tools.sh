#!/usr/bin/env bash
# Installs the programs that the integration tests run into .tools/, from conda-forge.
set -euo pipefail

tools="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.tools"

# Usage: install_set FOLDER PACKAGE...
install_set() {
  local name="$1"
  shift
  local prefix="$tools/$name"
  local stamp="$prefix/.installed"
  # conda packages may embed their prefix, so a moved checkout needs a fresh install too.
  local wanted="$prefix $*"

  if [[ -f "$stamp" && "$(<"$stamp")" == "$wanted" ]]; then
    return
  fi
  if ! command -v micromamba >/dev/null; then
    echo "install-tools: micromamba is not on PATH. Install it, then run this again: it fetches the test tools." >&2
    exit 1
  fi

  echo "Installing into .tools/$name: $*" >&2
  # The stamp goes first and comes back last, so that a run cut short is never taken for a finished one.
  rm -f "$stamp"
  rm -rf "$prefix"
  mkdir -p "$tools"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@"
  printf '%s\n' "$wanted" >"$stamp"
}

install_set current \
  kubernetes-server=1.34 kubernetes-client=1.34 etcd=3 kustomize=5 flux=2 argocd-cli=3 \
  go-sops=3 age=1 kubeseal=0.27 actionlint=1 redis-server bubblewrap

# For v1beta1 CustomResourceDefinitions, which Kubernetes stopped serving in 1.22.
install_set k8s-1.20 kubernetes-server=1.20
