language: typescript
# The app imports the compiled package, as a user's does: ts-node would take seconds to compile src/ on every run.
app: node -r ./scripts/build.mjs -r ts-node/register/transpile-only charts/main.ts
# cdk8s deletes this folder before every run, so it must not be dist. The app writes dist itself.
output: .cdk8s-staging
