export { type FleetAppOptions, synthFleetApp } from './cli/cdk8s-app';
