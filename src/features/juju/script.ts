/**
 * What the Job runs. It is the same text for every controller: names come in variables, and the options of
 * `juju bootstrap` as its arguments.
 */
export const BOOTSTRAP_SCRIPT = String.raw`set -eu
umask 077
trap 'exit 143' TERM

fail() {
  echo "$1" >&2
  exit 1
}

for program in juju kubectl; do
  command -v "$program" >/dev/null || fail "The image has no $program on its path."
done

waited=0
pause() {
  [ "$waited" -lt "$PATIENCE" ] || fail "$1"
  sleep "$PAUSE"
  waited=$((waited + PAUSE))
}

# The Job of an earlier setting may still be at work, and a client that fails deletes even a ready controller.
until kubectl create configmap lock -n "$POD_NAMESPACE" --from-literal="pod=$POD_NAME" >/dev/null; do
  holder=$(kubectl get configmap lock -n "$POD_NAMESPACE" --ignore-not-found -o 'jsonpath={.data.pod}')
  if [ -n "$holder" ]; then
    phase=$(kubectl get pod "$holder" -n "$POD_NAMESPACE" --ignore-not-found -o 'jsonpath={.status.phase}')
    case $phase in
      Pending | Running) ;;
      *) kubectl delete configmap lock -n "$POD_NAMESPACE" --ignore-not-found ;;
    esac
  fi
  pause "The ConfigMap lock in $POD_NAMESPACE could not be taken. Another Job may still be running."
done
trap 'kubectl delete configmap lock -n "$POD_NAMESPACE" --ignore-not-found >/dev/null || true' EXIT

# Answers go through variables, so that a failed request ends the script and is not taken for "absent".
while :; do
  ready=$(kubectl get statefulset controller -n "$CONTROLLER_NAMESPACE" --ignore-not-found -o 'jsonpath={.status.readyReplicas}')
  if [ -n "$ready" ] && [ "$ready" != 0 ]; then
    echo "The controller $CONTROLLER is there already. Nothing was done."
    exit 0
  fi
  found=$(kubectl get namespace "$CONTROLLER_NAMESPACE" --ignore-not-found -o name)
  [ -n "$found" ] || break
  pause "The namespace $CONTROLLER_NAMESPACE exists, but has no ready controller. Repair it or, if a bootstrap was cut short, delete the namespace. Then delete this Job."
done

secret=$(tr -d '\r' <"$SECRET_FOLDER/admin-secret")
[ -n "$secret" ] || fail "The admin secret is empty."
mkdir -p "$JUJU_DATA"
cat "$SECRET_FOLDER/ca-cert" >"$JUJU_DATA/ca-cert.pem"
cat "$SECRET_FOLDER/ca-private-key" >"$JUJU_DATA/ca-private-key.pem"
# In a block scalar no character needs an escape. printf is built in, so the secret is on no command line.
{
  echo 'admin-secret: |2-'
  printf '%s\n' "$secret" | sed 's/^/  /'
} >"$JUJU_DATA/admin-secret.yaml"

# From here a Job that is replaced finishes first: a client that is killed leaves half a controller behind.
trap : TERM
add_cloud() {
  if [ -n "$STORAGE_CLASS" ]; then
    juju add-k8s "$CLOUD" --client "--storage=$STORAGE_CLASS" </dev/null
  else
    juju add-k8s "$CLOUD" --client </dev/null
  fi
}
accounts() {
  kubectl get serviceaccounts -n kube-system -l juju-credential -o 'jsonpath={.items[*].metadata.labels.juju-credential}'
}
known=$(accounts)
add_cloud || {
  status=$?
  # add-k8s makes an account with every right before it checks storage, and leaves it behind when it fails.
  set --
  for id in $(accounts); do
    case " $known " in
      *" $id "*) ;;
      *) set -- "$@" "$id" ;;
    esac
  done
  # With several new ones, someone else is adding this cluster too, and nothing tells which is ours.
  [ "$#" != 1 ] || kubectl delete clusterrolebindings,clusterroles,serviceaccounts,secrets -n kube-system -l "juju-credential=$1" || true
  exit "$status"
}
juju bootstrap "$CLOUD" "$CONTROLLER" "$@" "--config=$JUJU_DATA/admin-secret.yaml" </dev/null || {
  status=$?
  # add-k8s made an account with every right. Only a controller needs it.
  left=$(kubectl get statefulset controller -n "$CONTROLLER_NAMESPACE" --ignore-not-found -o name)
  [ -n "$left" ] || juju remove-k8s "$CLOUD" --client </dev/null || true
  exit "$status"
}
`;
