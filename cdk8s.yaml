language: typescript
app: node -r ./scripts/build-if-stale.cjs -r ts-node/register/transpile-only charts/main.ts
# cdk8s deletes this folder before every run, so it must not be dist. The app writes dist itself.
output: .cdk8s-staging
