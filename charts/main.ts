import { synthFleetApp } from 'cdk8s-klusterlet/app';

synthFleetApp({ inventory: ['charts/inventory'], output: 'dist' });
