import { synthFleetApp } from 'cdk8s-klusterlet';

synthFleetApp({ inventory: ['charts/inventory'], output: 'dist' });
